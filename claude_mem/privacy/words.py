"""Tells words that are a password ("is swordfish") from words about one ("is optional")."""

import re

from claude_mem.privacy.values import is_no_secret

SHORTEST_PHRASE = 3

GRAMMAR = re.compile(
    r"an?|the|this|that|these|those|it|its|they|them|we|our|you|your|their|is|are|was|be|been|has"
    r"|have|do|does|must|should|can|will|may|not|no|never|always|only|also|just|still|now|then|too"
    r"|very|and|or|but|so|if|when|because|unless|in|on|at|by|for|from|to|of|with|without|via|as|per"
    r"|into|under|inside|behind|over|than|what\w*|where|which|how|all|any|each|every|some\w*|btw",
    re.IGNORECASE,
)
SHOP_TALK = re.compile(
    r"(?:pass(?:word|phrase)|char(?:acter)?|digit|letter|symbol|number|word|length|min(?:imum)?"
    r"|max(?:imum)?|least|(?:upper|lower)(?:case)?|case|hash|salt|field|column|input|form|type|user"
    r"|account|e?mail|sms|link|flow|page|screen|button|setting|file|env(?:ironment)?|variable|config"
    r"|manager|policy|rule|use|see|ask|send|enter|check|store|keep|need|require|change|reset|login"
    r"|expire|continue|todo|tbd|disk|std(?:in|out|err)|https?|tls|ssl|ssh|ldap|sso|t?otp|jwt|json"
    r"|[bs]crypt|argon|vault|bitwarden|lastpass|keepass|keychain|keyring|varchar|char|boolean|ascii"
    r"|unicode|binary|plain(?:text)?|cleartext|ciphertext|text|data|default|production|staging"
    r"|value|directory|flag|option|argument|prompt)s?",
    re.IGNORECASE,
)
HOW_IT_IS_HANDLED = re.compile(
    r"[a-z-]{2,}(?:ed|ly)|being|using|sent|kept|set|read|held|built|shown|given|taken|written"
    r"|hidden|known|chosen|forgotten|stolen|broken|left|made|lost|gone",
    re.IGNORECASE,
)
QUALITY = re.compile(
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
CHINESE_SHOP_TALK = re.compile(
    "[的在用由从不必存要空错啥吗位个可非最很项型值码串式制性化]|通过|加密|明文|密文|什么|多少|一样"
    "|随机|默认|哈希|敏感|动态|字段|字符|数字|字母|长度|至少|参数|属性|信息|数据|隐私|机密|配置|变量"
    "|生成|输入|设置|传输|管理|验证|校验|认证|登录|安全|系统|临时|唯一|只读|选填|问题|核心|关键|重要"
    "|手机|生日|工号|账号|凭证|凭据|口令|提供|分配|下发|统一|相同|自定|自己|这样|那样|哪"
)
WORDS = re.compile(r"[A-Za-z][A-Za-z']{0,19}\d{0,4}(?: [A-Za-z0-9']{1,20}){1,23}")


def describes(word: str) -> bool:
    return any(kind.fullmatch(word) for kind in (GRAMMAR, SHOP_TALK, HOW_IT_IS_HANDLED, QUALITY))


def is_shop_talk(phrase: str) -> bool:
    words = re.findall(r"[A-Za-z]+", phrase)
    return any(map(SHOP_TALK.fullmatch, words)) or bool(CHINESE_SHOP_TALK.search(phrase))


def passphrase_at(text: str, start: int, *, is_expected: bool) -> str:
    """A description needs grammar or shop talk. Where a phrase is expected, it may have grammar."""
    found = WORDS.match(text, start)
    words = found[0].split() if found else []
    if not words or HOW_IT_IS_HANDLED.fullmatch(words[0]):
        return ""
    first = int(is_expected and words[0].lower() == "the")
    grammar = (index for index in range(first, len(words)) if GRAMMAR.fullmatch(words[index]))
    opening = words[first : next(grammar, len(words))]
    if all(map(describes, opening)) or is_shop_talk(" ".join(opening)):
        return ""
    if is_expected and len(opening) > 1:
        return " ".join(words)
    is_phrase = len(opening) >= SHORTEST_PHRASE and not is_no_secret(opening[0])
    has_participle = any(map(HOW_IT_IS_HANDLED.fullmatch, opening))
    return " ".join(opening) if is_phrase and not has_participle else ""
