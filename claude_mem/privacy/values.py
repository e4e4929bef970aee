"""Judges a value by its look alone: a name for something, or a possible password or key."""

import re

CLOSING_MARKS = ".,:;?*"
LEAST_IN_WORDS = 0.6
"""The share of an identifier's letters that are in pronounceable words of four letters or more."""

RUN = re.compile(r"[A-Za-z0-9]+")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
UNPRONOUNCEABLE = re.compile(
    r"^[^aeiouy]+$|[^aeiouyhs]{4}|q[^ul]|[jvz][^aeiouyz]|[^aeiouydnb][jxz]|[jqv]$"
    r"|^(?![bcfgps]l|[bcdfgptw]r|[cpstw]h|s[ckmnpqtwy]|tw)[^aeiouy]{2}",
    re.IGNORECASE,
)
HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
WORD_AND_NUMBER = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+)\d+|\d+[a-z]+")

ADDRESS = re.compile(
    r"\w+://|arn:|\.env|[~.]{0,2}/[a-z_.-]+\d?(?:/|$)|[~.]{0,2}/[A-Z][a-z]+(?:/|$)|[A-Z]:\\"
    r"|[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}$|[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|java|kt|cs"
    r"|php|sql|sh|md|txt|json|ya?ml|toml|ini|conf|xml|html|vue|pem|kdbx|com|org|net|io|cn)(?::|$)"
)
CODE = re.compile(
    r"\$[{(]?[A-Za-z_]+[})]?$|\$[A-Z_\d]+$|\$[{(]|%\w+%$|%\(|[<{\[(]|#\{|[:@&*][a-z_]+$|--?[a-z]"
    r"|[A-Z]+\d?(?:_[A-Z]+\d*)+$|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+!?$|[\w.:]+[(\[<]"
    r"|[a-z_-]+(?:/[a-z_.\d-]+){2,}$|[A-Za-z_-]+(?:/[A-Za-z_.-]+)+$"
)
IN_BRACKETS = re.compile(r"\w[(\[]\d{4}|^[A-Z][a-z]+\([a-zA-Z]+\d|[A-Za-z\d][!#%^&][A-Za-z]*\d")
STANDS_IN = re.compile(
    r"[*x.•_-]+|(?:my|db|user)?[_-]?(?:pass(?:word|wd)?|pwd|pw|secret|token)|your[\w-]*|.*[_-]here"
    r"|.*\.\.\.|str(?:ing)?|text|none|null|nil|true|false|undefined|redacted|example|placeholder",
    re.IGNORECASE,
)
NUMBERED_NAME = re.compile(
    r"argon2(?:id|i|d)?|pbkdf2|hmac"
    r"|(?:sha|md|aes|rsa|crc|utf|ucs|base|blake|chacha|poly|pkcs|sm|rc"
    r"|[hre]s|tlsv?|sslv?|ipv|u?int|float|n?varchar|char|wpa|fido|saml|oauth|ntlmv)-?"
    r"(?:128|160|192|224|256|384|512|1024|1305|2048|4096|\d\d?)(?!\d)[bs]?|(?:ed|x|curve)25519"
    r"|x\.?509|auth0|log4j2?|neo4j|1password|[23]fa|u2f|3des|i18n|l10n|a11y|k[38]s|e2ee?|b2[bc]"
    r"|route53|ec2|s3|x86|x64|a[mr][dm]64|utf8mb4|(?:office|[mo])365|(?:rfc|iso|fips|cwe)-?\d{3,5}"
    r"|(?:python|java|jdk|php|node|vue|ios|android|win(?:dows)?|https?|sqlite|psycopg|boto|jinja"
    r"|ldap|junit|pg|mysql|macos|ubuntu|centos|b(?=64))\d\d?(?!\d)"
    r"|(?-i:\b[EeTt][Ss]|V|(?<![a-z])v)\d\d?(?!\d)",
    re.IGNORECASE,
)
MEASURE = re.compile(
    r"[\^~<>=v]*\d+(?:\.[\dx]+)+(?:[-+][\w.]+|[a-z]+\d*)?|[\w/@.-]+(?:@|[=>~]=)[\^~v]?"
    r"(?:\d\d?|\d+\.[\w.-]+)|[<>=]*\d{1,3}(?:[-~/]\d{1,3}|[+%])?|\d{4}[-/]\d\d?[-/]\d\d?(?:T\S+)?"
    r"|[<>=]*(?:\d+[-~])?\d+\+?-?(?:(?:char(?:acter)?|bit|byte|digit|round|word|day|hour|min(?:ute)?"
    r"|sec(?:ond)?|month|year|time)s?|ms|[smhdkx]|[kKmMgG]i?[bB])(?:-[a-z]+)*"
    r"|[A-Z]{2,10}(?:-\d+)+|(?:PR|MR|issue|[a-z]+[/-][a-z/-]+)?#\d{1,5}"
    r"|(?:min|max)\w*[=:-]\d+|\d{2,4}x\d{2,4}"
)
# Words that a person does not put in a password, but a programmer puts in a name beside one.
NAMES_CODE = re.compile(
    r"(?:^|_)(?:hash\w*|digest|encoder|encrypted|input|field|column|value|env|config|param|arg"
    r"|plain|raw|form|data|text|str|string|bytes|(?:new|old|current|user|confirm|db|[a-z]+_[a-z]+)_password)"
    r"(?:_|$)"
)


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
    if re.fullmatch(r"[A-Za-z_]+", value):
        return bool(NAMES_CODE.search("_".join(PIECE.findall(value)).lower()))
    return _is_numbered_name(value)


def may_be_password(value: str) -> bool:
    """More than a word, as "hunter2" is. So are hosts and users, so the words around it decide."""
    is_more_than_words = re.search(r"\d|[!@#$%^&*].", value) or _is_scrambled(value)
    return len(value) >= 6 and bool(is_more_than_words) and not is_no_secret(value)


def looks_like_password(value: str) -> bool:
    """Hardly anything else looks like this, so a label anywhere near it is enough."""
    if not may_be_password(value) or UUID.fullmatch(value):
        return False
    if re.search(r"[!#$%^&*(]|@\d|[A-Z].*@", value) and re.search(r"\d", value):
        return bool(re.search(r"[A-Za-z].*[A-Za-z]", value))
    # The generated parts of branch, pod and file names have one case.
    runs = RUN.findall(value)
    return any(_is_random(run) and (len(runs) == 1 or _has_both_cases(run)) for run in runs)


def looks_like_key(value: str, *, shortest: int) -> bool:
    """Cache keys and column names are words joined by marks; a key has one long mixed run."""
    runs = (run for run in re.findall(r"[A-Za-z0-9+/]+", value) if len(run) >= shortest)
    return any(map(_is_key_run, runs)) and not is_no_secret(value)


def _is_key_run(run: str) -> bool:
    if HEX.fullmatch(run):
        return len(run) >= 32 or not (run.isdigit() or run.isalpha())
    return any(_is_random(part) or _is_scrambled(part) for part in RUN.findall(run))


def _is_random(run: str) -> bool:
    if len(run) < 6 or run.isalpha() or HEX.fullmatch(run) or _is_numbered_name(run):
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
    if not re.search(r"\d", value):
        return False
    rest = NUMBERED_NAME.sub("_", value)
    if not re.fullmatch(r"[A-Za-z_/+.:=()-]+", rest):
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


def _has_both_cases(run: str) -> bool:
    return not run.islower() and not run.isupper()
