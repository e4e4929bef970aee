"""What people call a secret, and how they write its value, as parts of patterns."""

import re

from claude_mem.privacy.sketch import Cues
from claude_mem.privacy.spans import Span
from claude_mem.privacy.values import trimmed

PASSPHRASE = r"pass[ -]?phrase|(?:seed|recovery|secret) phrase|助记词"
PASSWORD = (
    rf"(?:{PASSPHRASE}|(?<!1)pass(?:word|wd|code)|(?<![a-z])(?:pwd|pw|psw|pswd|psk)(?![a-z])"
    r"|(?:_|(?-i:[a-z](?=Pass))|\b(?:db|store|key|require))pass(?![a-z])|(?-i:(?<=[a-z])Pwd)"
    r"|密[码碼](?![学學])|口令|[账帐]密)"
)
PASSWORD_CUES = Cues("pw", " ps", "助记", "口令", later={"pass": 7, "phrase": 9, "密": 1})
KEY = (
    r"(?:(?:api|access|secret|private|app|auth|signing|encryption|licen[cs]e|master|account"
    r"|subscription|admin|service|deploy)[ _-]?key|(?<=[a-z]_)key|token(?!i[sz])|secret|credential"
    r"|bearer|authorization|cookie|sess(?:ion)?[ _-]?id|(?<![a-z])(?:ak|sk|sid)(?![a-z])"
    r"|[密秘私][钥鑰]|令牌|凭[证据]|(?:授权|激活|访问|鉴权)码)"
)
KEY_CUES = Cues(
    *("token", "secret", "cred", "bearer", "auth", "cookie", "sess", " ak ", " sk ", " sid "),
    *("令牌", "凭"),
    later={"key": 13, "钥": 1, "鑰": 1, "码": 2},
)
LOGIN_CUES = Cues("log", "sign", "cred", "user", "auth", "登录", "账", "帐", "用户名")
VALUE = (
    r"""(?:[`"'“‘「『【](?P<quoted>[^`"'”’」』】\n]{1,200})[`"'”’」』】]"""
    r"""|(?P<bare>[!#-&(-+\--:<-_a-~](?:(?!</)[!#-&(-+\--_a-~]){0,199}))"""
)


def value_of(found: re.Match[str]) -> str:
    return found.groupdict().get("quoted") or trimmed(found["bare"])


def span_of(found: re.Match[str], kind: str) -> Span:
    start = found.start("bare" if found["bare"] else "quoted")
    return Span(start, start + len(value_of(found)), kind)
