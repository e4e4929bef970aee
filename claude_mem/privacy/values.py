"""Judges a value by its look alone: a name, an ordinary word, or a possible password or key."""

import re
from string import ascii_letters

from claude_mem.core.languages import phrases
from claude_mem.core.patterns import regex
from claude_mem.core.phrases import Phrases
from claude_mem.privacy.scanner import Span

CLOSING_MARKS = ".,:;?*"
LEAST_IN_WORDS = 0.6
"""The share of an identifier's letters that are in pronounceable words of four letters or more."""

VALUE = (
    r"""(?:[`"'“‘「『【](?P<quoted>[^`"'”’」』】\n]{1,200})[`"'”’」』】]"""
    r"""|(?P<bare>[!#-&(-+\--:<-_a-~](?:(?!</)[!#-&(-+\--_a-~]){0,199}))"""
)
"""A value as it is written after a label, as a part for a pattern."""
RUN = regex(r"[A-Za-z0-9]+")
PIECE = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
UNPRONOUNCEABLE = regex(
    r"^[^aeiouy]+$|[^aeiouyhs]{4}|q[^ul]|[jvz][^aeiouyz]|[^aeiouydnb][jxz]|[jqv]$"
    r"|^(?![bcfgps]l|[bcdfgptw]r|[cpstw]h|s[ckmnpqtwy]|tw)[^aeiouy]{2}",
    re.IGNORECASE,
)
UUID = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
WORD_AND_NUMBER = regex(r"(?:[A-Z]?[a-z]+|[A-Z]+)\d+|\d+[a-z]+")

ADDRESS = regex(
    r"\w+://|arn:|\.env|[~.]{0,2}/[a-z_.-]+\d?(?:/|$)|[~.]{0,2}/[A-Z][a-z]+(?:/|$)|[A-Z]:\\"
    r"|[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}$|[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|kt|cs"
    r"|php|sql|sh|md|txt|json|ya?ml|toml|ini|conf|xml|html|vue|pem|kdbx|com|org|net|io|cn)(?::|$)"
)
CODE = regex(
    r"\$[{(]?[A-Za-z_]+[})]?$|\$[A-Z_\d]+$|\$[{(]|%\w+%$|%\(|[<{\[(]|#\{|[:@&*][a-z_]+$|--?[a-z]"
    r"|[A-Z]+\d?(?:_[A-Z]+\d*)+$|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+!?$|[\w.:]+[(\[<]"
    r"|[a-z_-]+(?:/[a-z_.\d-]+){2,}$|[A-Za-z_-]+(?:/[A-Za-z_.-]+)+$"
)
IN_BRACKETS = regex(r"\w[(\[]\d{4}|^[A-Z][a-z]+\([a-zA-Z]+\d|[A-Za-z\d][!#%^&][A-Za-z]*\d")
STANDS_IN = regex(
    r"[*x.•_-]+|(?:my|db|user)?[_-]?(?:pass(?:word|wd)?|pwd|pw|secret|token)|your[\w-]*|.*[_-]here"
    r"|.*\.\.\.|str(?:ing)?|text|none|null|nil|true|false|undefined|redacted|example|placeholder",
    re.IGNORECASE,
)
NUMBERED_NAME = regex(
    # It starts a word, or "Rangers99" would pass for an algorithm such as RS256.
    r"(?:(?<![a-z])|(?<=hmac)|(?-i:(?<=[a-z])(?=[A-Z])))(?:argon2(?:id|i|d)?|pbkdf2|hmac"
    r"|(?:sha|md|aes|rsa|crc|utf|ucs|base|blake|chacha|poly|pkcs|sm|rc"
    r"|[hre]s|tlsv?|sslv?|ipv|u?int|float|n?varchar|char|wpa|fido|saml|oauth|ntlmv)-?"
    r"(?:128|160|192|224|256|384|512|1024|1305|2048|4096|\d\d?)(?!\d)[bs]?|(?:ed|x|curve)25519"
    r"|x\.?509|auth0|log4j2?|neo4j|1password|[23]fa|u2f|3des|i18n|l10n|a11y|k[38]s|e2ee?|b2[bc]"
    r"|route53|ec2|s3|x86|x64|a[mr][dm]64|utf8mb4|(?:office|[mo])365|(?:rfc|iso|fips|cwe)-?\d{3,5}"
    r"|(?:python|java|jdk|php|node|vue|ios|android|win(?:dows)?|https?|sqlite|psycopg|boto|jinja"
    r"|ldap|junit|pg|mysql|macos|ubuntu|centos|b(?=64))\d\d?(?!\d)"
    r"|(?-i:\b[EeTt][Ss]|V|(?<![a-z])v)\d\d?(?!\d))",
    re.IGNORECASE,
)
MEASURE = regex(
    r"[\^~<>=v]*\d+(?:\.[\dx]+)+(?:[-+][\w.]+|[a-z]+\d*)?|[\w/@.-]+(?:@|[=>~]=)[\^~v]?"
    r"(?:\d\d?|\d+\.[\w.-]+)|[<>=]*\d{1,3}(?:[-~/]\d{1,3}|[+%])?|\d{4}[-/]\d\d?[-/]\d\d?(?:T\S+)?"
    r"|[<>=]*(?:\d+[-~])?\d+\+?-?(?:(?:char(?:acter)?|bit|byte|digit|round|word|day|hour|min(?:ute)?"
    r"|sec(?:ond)?|month|year|time)s?|ms|[smhdkx]|[kKmMgG]i?[bB])(?:-[a-z]+)*"
    r"|[A-Z]{2,10}(?:-\d+)+|(?:PR|MR|issue|[a-z]+[/-][a-z/-]+)?#\d{1,5}"
    r"|(?:min|max)\w*[=:-]\d+|\d{2,4}x\d{2,4}"
)
# Words that a person does not put in a password, but a programmer puts in a name beside one.
NAMES_CODE = regex(
    r"(?:^|_)(?:hash\w*|digest|encoder|encrypted|input|field|column|value|env|config|param|arg"
    r"|plain|raw|form|data|text|str|string|bytes|(?:new|old|current|user|confirm|db|[a-z]+_[a-z]+)_password)"
    r"(?:_|$)"
)

SHORTEST_PHRASE = 3

# These tell words that are a password ("is swordfish") from words about one ("is optional").
GRAMMAR = Phrases(
    """a, an, the, this, that, these, those, it, its, they, them, we, our, you, your, their, is,
    are, was, be, been, has, have, do, does, must, should, can, will, may, not, no, never, always,
    only, also, just, still, now, then, too, very, and, or, but, so, if, when, because, unless,
    in, on, at, by, for, from, to, of, with, without, via, as, per, into, under, inside, behind,
    over, than, what(ever), where, which, how, all, any, each, every, some, someone, somebody,
    something, somewhere, somehow, sometimes, somewhat, btw"""
)
JARGON = Phrases(
    """account, argon, argument, ascii, ask, bcrypt, binary, bitwarden, boolean, button, case,
    change, char, character, check, ciphertext, cleartext, column, config, continue, data, default,
    digit, directory, disk, email, enter, env, environment, expire, field, file, flag, flow, form,
    hash, http, https, input, json, jwt, keep, keepass, keychain, keyring, lastpass, ldap, least,
    length, letter, link, login, lower, lowercase, mail, manager, max, maximum, min, minimum, need,
    number, option, otp, page, passphrase, password, plain, plaintext, policy, production, prompt,
    require, reset, rule, salt, screen, scrypt, see, send, setting, sms, ssh, ssl, sso, staging,
    stderr, stdin, stdout, store, symbol, tbd, text, tls, todo, totp, type, unicode, upper,
    uppercase, use, user, value, varchar, variable, vault, word"""
)
PARTICIPLE = regex(
    r"[a-z-]{2,}(?:ed|ly)|being|using|sent|kept|set|read|held|built|shown|given|taken|written"
    r"|hidden|known|chosen|forgotten|stolen|broken|left|made|lost|gone",
    re.IGNORECASE,
)
QUALITY = regex(
    r"[a-z-]*(?:ing|[ai]ble|al|ive|ory|ary|ous|ent|ant|less|ful|valid|correct|secure|safe|[mrt]ic"
    r"|tion|ity)|wrong|right|empty|blank|weak|strong|long|short|same|fine|okay|private|public"
    r"|unique|random|unknown|unset|stale|there|here|elsewhere|everywhere|below|above|good|simple"
    r"|easy|hard|complex|risky|opaque|obsolete|legacy|ready|done|slow|enough|separate"
    r"|garbage|junk|overkill|free|new|bad|huge|tiny"
    r"|(?:per|non|one|single|multi|auto|self|case|read|write|user|server|client|end|out|opt|time"
    r"|short|long|top|off|in|on|up|well|high|low|two)-[a-z-]+"
    r"|[a-z-]+-(?:only|side|specific|wide|level|free|time|use|proof|like|aware|local)",
    re.IGNORECASE,
)
CHINESE_JARGON = Phrases(
    """的, 在, 用, 由, 从, 不, 必, 存, 要, 空, 错, 啥, 吗, 位,
    个, 可, 非, 最, 很, 项, 型, 值, 码, 串, 式, 制, 性, 化, 哪""",
    """通过, 加密, 明文, 密文, 什么, 多少, 一样, 随机, 默认, 哈希, 敏感, 动态, 字段, 字符, 数字,
    字母, 长度, 至少, 参数, 属性, 信息, 数据, 隐私, 机密, 配置, 变量, 生成, 输入, 设置, 传输,
    管理, 验证, 校验, 认证, 登录, 安全, 系统, 临时, 唯一, 只读, 选填, 问题, 核心, 关键, 重要,
    手机, 生日, 工号, 账号, 凭证, 凭据, 口令, 提供, 分配, 下发, 统一, 相同, 自定, 自己, 这样,
    那样""",
)
DESCRIBES_ABROAD = phrases(lambda language: language.describes)
WORDS = regex(r"[A-Za-z][A-Za-z']{0,19}\d{0,4}(?: [A-Za-z0-9']{1,20}){1,23}")


def value_of(found: re.Match[str]) -> str:
    return found.groupdict().get("quoted") or trimmed(found["bare"])


def span_of(found: re.Match[str], kind: str) -> Span:
    start = found.start("bare" if found["bare"] else "quoted")
    return Span(start, start + len(value_of(found)), kind)


def trimmed(value: str) -> str:
    """Without the punctuation of the sentence around it."""
    value = value.rstrip(CLOSING_MARKS)
    for opening, closing in ("()", "[]", "{}"):
        if value.endswith(closing) and opening not in value:
            value = value.rstrip(closing + CLOSING_MARKS)
    return value


def is_no_secret(value: str) -> bool:
    """A placeholder, a place, a piece of code, a measure or a known name."""
    if not value or ADDRESS.match(value) or STANDS_IN.fullmatch(value) or MEASURE.fullmatch(value):
        return True
    if CODE.match(value):
        # Brackets also occur in passwords, and around them.
        is_variable = value.isupper() and "(" not in value
        hides_one = any(map(_is_random, RUN.findall(value))) or IN_BRACKETS.search(value)
        return not hides_one or (is_variable and "_" in value)
    if not value.strip(ascii_letters + "_"):
        return bool(NAMES_CODE.search("_".join(PIECE.findall(value)).lower()))
    return _is_numbered_name(value)


def may_be_password(value: str) -> bool:
    """More than a word, as "hunter2" is. So are hosts and users, so the words around it decide."""
    is_more_than_words = _has_digit(value) or _has_any(value[:-1], "!@#$%^&*")
    return (
        len(value) >= 6 and (is_more_than_words or _is_scrambled(value)) and not is_no_secret(value)
    )


def looks_like_password(value: str) -> bool:
    """Hardly anything else looks like this, so a label anywhere near it is enough."""
    if not may_be_password(value) or UUID.fullmatch(value):
        return False
    if re.search(r"[!#$%^&*(]|@\d|[A-Z].*@", value) and _has_digit(value):
        return sum(one.isascii() and one.isalpha() for one in value) > 1
    # The generated parts of branch, pod and file names have one case.
    runs = RUN.findall(value)
    return any(_is_random(run) and (len(runs) == 1 or _has_both_cases(run)) for run in runs)


def looks_like_key(value: str, *, shortest: int) -> bool:
    """Cache keys and column names are words joined by marks; a key has one long mixed run."""
    runs = (run for run in re.findall(r"[A-Za-z0-9+/]+", value) if len(run) >= shortest)
    return any(map(_is_key_run, runs)) and not is_no_secret(value)


def _is_key_run(run: str) -> bool:
    if _is_hex(run):
        return len(run) >= 32 or not (run.isdigit() or run.isalpha())
    return any(_is_random(part) or _is_scrambled(part) for part in RUN.findall(run))


def _is_random(run: str) -> bool:
    if len(run) < 6 or run.isalpha() or _is_hex(run) or _is_numbered_name(run):
        return False
    if WORD_AND_NUMBER.fullmatch(run):
        return len(run) >= 20
    return not _is_identifier(run)


def _is_scrambled(value: str) -> bool:
    """Only letters, but their case changes too often for a name."""
    pieces = PIECE.findall(value)
    is_choppy = len(pieces) >= 4 and len(value) < 3 * len(pieces)
    return value.isalpha() and is_choppy and not _is_identifier(value)


def _is_numbered_name(value: str) -> bool:
    """Every digit belongs to a name such as SHA256, and the rest is words."""
    if not _has_digit(value):
        return False
    rest = NUMBERED_NAME.sub("_", value)
    if rest.strip(ascii_letters + "_/+.:=()-"):
        return False
    # Short names such as v2 and S3 turn up in random text, so what touches them must be words.
    apart = set(RUN.findall(value))
    return all(
        (run in apart and (run.islower() or run.isupper())) or _is_identifier(run)
        for run in RUN.findall(rest)
    )


def _is_identifier(run: str) -> bool:
    pieces = PIECE.findall(run)
    words = {piece for piece in pieces if len(piece) > 2 and not UNPRONOUNCEABLE.search(piece)}
    scraps = [piece for piece in pieces if piece not in words and not piece.isupper()]
    long_words = sum(len(p) for p in pieces if p in words and len(p) > 3 and not p.isupper())
    # A long name can afford a "To" or a "Db".
    has_few_scraps = len(scraps) <= len(run) // 12
    return has_few_scraps and long_words >= LEAST_IN_WORDS * sum(map(len, pieces))


def _is_hex(run: str) -> bool:
    return not run.strip("0123456789abcdef") or not run.strip("0123456789ABCDEF")


def _has_digit(value: str) -> bool:
    return any(map(str.isdecimal, value))


def _has_any(value: str, marks: str) -> bool:
    return not set(marks).isdisjoint(value)


def _has_both_cases(run: str) -> bool:
    return not run.islower() and not run.isupper()


def describes(word: str) -> bool:
    """It says something about a password, and is none."""
    return _is_jargon(word) or any(kind.fullmatch(word) for kind in (GRAMMAR, PARTICIPLE, QUALITY))


def has_jargon(phrase: str) -> bool:
    words = re.findall(r"[A-Za-z]+", phrase)
    return any(map(_is_jargon, words)) or bool(CHINESE_JARGON.search(phrase))


def _is_jargon(word: str) -> bool:
    return bool(JARGON.fullmatch(word) or JARGON.fullmatch(word.lower().removesuffix("s")))


def passphrase_at(text: str, start: int, *, is_expected: bool) -> str:
    """A description needs grammar or jargon. Where a phrase is expected, it may have grammar."""
    found = WORDS.match(text, start)
    words = found[0].split() if found else []
    if not words or PARTICIPLE.fullmatch(words[0]):
        return ""
    first = int(is_expected and words[0].lower() == "the")
    grammar = (index for index in range(first, len(words)) if GRAMMAR.fullmatch(words[index]))
    opening = words[first : next(grammar, len(words))]
    if all(map(describes, opening)) or has_jargon(" ".join(opening)):
        return ""
    if is_expected and len(opening) > 1:
        return " ".join(words)
    is_phrase = len(opening) >= SHORTEST_PHRASE and not is_no_secret(opening[0])
    has_participle = any(map(PARTICIPLE.fullmatch, opening))
    return " ".join(opening) if is_phrase and not has_participle else ""
