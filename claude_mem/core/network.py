"""Which proxy a request to another server goes through. Slow to import."""

import ipaddress
import urllib.request
from contextlib import suppress

import httpx2

NO_KEEP_ALIVE = httpx2.Limits(max_keepalive_connections=0)
"""A forked child would share a kept connection with its parent."""


class Transport(httpx2.BaseTransport):
    """Obeys the usual proxy variables, but reaches this machine directly."""

    def __init__(self) -> None:
        self._by_proxy: dict[str | None, httpx2.HTTPTransport] = {}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if (proxy := _proxy_for(request.url)) not in self._by_proxy:
            try:
                self._by_proxy[proxy] = httpx2.HTTPTransport(proxy=proxy, limits=NO_KEEP_ALIVE)
            except (ValueError, httpx2.InvalidURL):  # Its message would show the password.
                raise httpx2.ProxyError("the proxy is no http, https or socks5 URL") from None
        return self._by_proxy[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()


def _proxy_for(url: httpx2.URL) -> str | None:
    if _is_this_machine(url.host) or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    proxies = urllib.request.getproxies()
    if not (proxy := proxies.get(url.scheme) or proxies.get("all")):
        return None
    scheme, _, address = proxy.rpartition("://")
    # Desktops write socks:// for version 5.
    return f"{'socks5' if scheme == 'socks' else scheme or 'http'}://{address}"


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"
