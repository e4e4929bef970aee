"""What counts as a secret, a contact detail or private text, and what does not."""

import random
import re
import string

import pytest

from claude_mem import InputError
from claude_mem.core.entry import Entry
from claude_mem.core.languages import plain_words
from claude_mem.privacy import formats, labelled
from claude_mem.privacy.redaction import Redactor, admitted, redact
from claude_mem.privacy.scanner import Scanner
from tests.helpers import made_up

# In these, the words say which value is the password, so a word with a digit is enough.
POINTED_AT = [
    "the password we use for staging is {}",
    "the password should be {}",
    "The password for the read replica has been changed to {}.",
    "I changed the password. It's now {}",
    "use {} as the password",
    "{} is the root password",
    "**Password:** {}",
    "**Password**: `{}`",
    "password:\n{}",
    "password:\r\n\r\n```\r\n{}\r\n```",
    "pass: {}",
    "password -> {}",
    "password → {}",
    "password - {}",
    "Password (staging): {}",
    "DB_PASSWORD_PROD={}",
    "DB_PASSWORD   = {}",
    'smtpPass: "{}"',
    "config['password'] = '{}'",
    "<password>{}</password>",
    "| password | {} |",
    "| user | password |\n|---|---|\n| bob | see Vault |\n| ann | {} |",
    "- name: DB_PASSWORD\n  value: {}",
    "postgres://bob:ab/{}@db",
    "redis://:{}@cache:6379/0",
    "bob:{}@tcp(host)/db",
    "sshpass -p {} ssh host",
    "redis-cli -h cache -a {}",
    "docker login -u bob -p {} registry.example",
    "mysql -u root -p{} app",
    "sqlcmd -S db -U sa -P '{}'",
    "curl -s -u bob:{} localhost",
    "mongosh --password {}",
    "CREATE USER bob IDENTIFIED BY '{}';",
    "ALTER ROLE bob WITH PASSWORD '{}';",
    "log in with admin/{}",
    "密码重置为{}",
    "密码是：  {}",
    "密码为【{}】",
    "密码（测试环境）是{}",
    "密码我改成了{}",
    "密码如下：{}",
    "密码如下：\n{}",
    "密码是这个：{}",
    "账密是admin/{}",
    "密码用{}就行",
    "{}是数据库的密码",
    "用{}作为密码",
    "資料庫密碼改為{}",
    "密碼設為 {}",
    "Passwort: {}",
    "Das Datenbankpasswort ist {}.",
    "Das Kennwort für den Testserver lautet {}",
    "PASSWORT={}",
    "Contraseña: {}",
    "La contraseña de la base de datos es {}.",
    "CONTRASEÑA = {}",
    "Contrasen\u0303a: {}",
    "Пароль: {}",
    "пароль от базы — {}",
    "Войди с паролем {}",
    "| логин | ПАРОЛЬ |\n|---|---|\n| ann | {} |",
    "パスワード：{}",
    "DBのパスワードは{}です",
    "パスワードは「{}」です",
    "暗証番号: {}",
    "비밀번호: {}",
    "DB 비밀번호는 {}입니다",
    "Mot de passe : {}",
    "A senha do banco é {}",
]
NEARBY = [
    "If it asks for a password, type {} and press Enter",
    "Try {} when it wants the password",
    "DB_PASSWORD_REPLICA_EU={}",
    '<add key="Password" value="{}"/>',
    "echo bob:{} | chpasswd",
    "log in as bob with {}",
    "bob:{}@db.internal:5432",
    "sqlplus bob/{}@orcl",
    "the password is Summer({})",
    "the password is [{}]",
    "## Password\n\n{}",
    "Here is the password.\n{}",
    "the password, e.g. for staging, is {}",
    "密码你试试{}看行不行",
    "输入{}这个密码",
    "Zugangsdaten: admin / {}",
    "Zugang: admin / {}",
    "Acceso: admin / {}",
    "Доступ: admin / {}",
    "Логин admin / {}",
]
BEFORE_A_KEY = [
    "SECRET_KEY_BASE={}",
    "the API key we use for the weather service is {}",
    "sessionid={}; path=/",
    "JSESSIONID={}",
    "use {} as the token",
    "<apiKey>{}</apiKey>",
    "| client secret | {} |",
    "AK是{}",
    "SK是{}",
    "授权码是{}",
    "密钥我换成了{}",
    "API 金鑰是 {}",
    "存取權杖：{}",
    "Der API-Schlüssel ist {}",
    "Clave de API: {}",
    "Токен доступа: {}",
    "Ключ API — {}",
    "APIキーは{}です",
    "秘密鍵：{}",
    "API 키는 {}입니다",
]
HARMLESS = [
    "Never write the password to disk",
    "Never log the password to stdout",
    "Never send the password to Sentry",
    "Never send the password to server2",
    "Rename the column password to password_hash",
    "Change password to passwordHash",
    "The password is per-user",
    "The password is somewhere safe",
    "The password is whatever you like",
    "The password is write-only.",
    "The password is NEVER logged",
    "The password is at least 12 characters long",
    "Putting the password in the URL is dumb.",
    "Forgot password: POST /auth/reset",
    "Forgot password: magic link",
    "Password: minimum twelve characters",
    "password: varchar(255)",
    "password = getpass()",
    "password=hashed_password",
    '"password": "Password is required"',
    "The passphrase is stored in the team vault",
    "The passphrase is the same as before",
    "PASSWORD_RESET_TIMEOUT=259200",
    "The password reset timeout is 259200",
    "Hash passwords with PBKDF2WithHmacSHA256 or Argon2PasswordEncoder, since v2.3.1",
    "The password bug, AUTH-1234, was fixed in 3f78685 with bcrypt@5.1.0",
    "Reset the password for user123 on db-prod-01",
    "The password is in Vault and the cluster is prod01",
    "The password form is in src/auth2/LoginForm.tsx:42",
    "mailer2 is the password reset service",
    "The token bug was fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
    "| password | varchar(255) | bcrypt |",
    "Password prompts break on Win11 and macOS14",
    "Never use the --password flag",
    "token = b64encode(userpass).decode()",
    '"memory_total_bytes": 15032385536',
    "DB_PASSWORD=\nDB_HOST=mysql01a",
    "Second pass: tokenise",
    "Pin the image to 20260101, and pin 1234 too",
    "Set PWD to /app",
    "Login with Google/GitHub",
    "Sign in with Okta/OAuth2",
    "docker run -u 1000:1000",
    "docker exec -u www-data:www-data app",
    "docker run -p 8080:80 app && mkdir -p build2",
    "Open http://localhost:4873/@acme/ui@latest",
    "Users are identified by email",
    "密码用HTTPS传输",
    "密码用BCryptPasswordEncoder加密",
    "密码用AES-256-GCM加密",
    "密码是RSA加密后传输的",
    "密码为可选字段",
    "密码是敏感信息",
    "密码过期时间为864000",
    "忘记密码用email找回",
    "密碼過期時間為864000",
    "密碼為可選欄位",
    "Das Passwort ist verschlüsselt.",
    "Das Passwort ist erforderlich.",
    "Das Passwort ist gehasht.",
    "Das Passwort ist immer mindestens zehn Zeichen lang",
    "Das Passwort steht in DB_PASSWORD.",
    "Passwort: siehe Vault",
    "Passwort: mindestens zehn Zeichen",
    "La contraseña es obligatoria.",
    "La contraseña se guarda con bcrypt.",
    "La clave es usar índices.",
    "La clave primaria es user_id",
    "Пароль хранится в Vault.",
    "Пароли хешируются через Argon2id",
    "Пароль: минимум 12 символов",
    "パスワードはbcryptでハッシュ化する",
    "パスワードはArgon2で保存します",
    "비밀번호는 Vault에 저장합니다",
    "암호화는 AES256GCM을 사용합니다",
    "The password bug is in commit aB3dE9fGh1",
    "The cache key is 123e4567-e89b-42d3-a456-426614174000",
    "Run the task-Zq81LmXw04TnBv73KpRs job",
    "Co-Authored-By: Claude <noreply@anthropic.com>",
    "ssh deploy@host.example.com",
    "ssh -i ~/.ssh/id -p 2222 deploy@host.example.com",
    "scp app.tar deploy@host.example.com:/srv",
    "先ssh到deploy@host.example.com",
    "See actions/runs/13812345678, order 13812345678 and sizes 256 512 1024",
    "Each call returns 10000000 rows, at 1764581400 on 2026-12-01 09:30",
    "The phone app talks to 192.168.10.100",
    "Paste <private key> into <private-notes>, or write <private/>",
]


def assert_is_secret(text, value):
    assert value not in redact(text)
    with pytest.raises(InputError, match="holds a secret"):
        admitted(Entry(content=text))


@pytest.mark.parametrize("shape", POINTED_AT + NEARBY)
def test_a_random_password_is_found(shape):
    for value in (made_up(10), made_up(16), f"{made_up(5)}#{made_up(5)}"):
        assert_is_secret(shape.format(value), value)


@pytest.mark.parametrize("shape", POINTED_AT)
def test_a_weak_password_is_found_when_the_words_point_at_it(shape):
    value = f"walrus{made_up(2, string.digits)}"
    assert_is_secret(shape.format(value), value)


@pytest.mark.parametrize("shape", BEFORE_A_KEY)
def test_a_key_of_hex_digits_is_found(shape):
    value = made_up(32, "abcdef" + string.digits)
    assert redact(shape.format(value)) == shape.format("[removed: key or token]")


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        ("Try {} there", "Zq81LmXw04TnBv73KpRs" * 2),
        ("Send Bearer {}", "123e4567-e89b-42d3-a456-426614174000"),
        ("api_key={}", "pelican77"),
    ],
    ids=["long and random", "UUID", "assigned"],
)
def test_a_key_of_no_known_format_is_found(shape, value):
    assert redact(shape.format(value)) == shape.format("[removed: key or token]")


def test_a_secret_is_refused_in_a_field_that_a_later_version_wrote():
    with pytest.raises(InputError, match="holds a secret"):
        admitted(Entry(content="Fine.", unknown={"note": f"password={made_up(12)}"}))


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        ("the password is {}.", "walrus"),
        ("the password is {}.", "some" + "rset"),
        ("password: {}", "what" + "not"),
        ("Set the admin password to {}", "walrus"),
        ("the password we use for staging is {}", "walrus"),
        ("密码是{}，别外传", "walrus"),
        ("密码是{}。", "海象吃鱼"),
        ("the password is {} for now", "purple walrus eats toast"),
        ("The passphrase is {}.", "my walrus has fleas"),
        ('password: "{}"', "walrus on toast"),
        ("the password is {}", "Walrus(2031)"),
        ("log in with admin/{}", "walrus"),
        ("use {} as the password", "wal$rus"),
        ("Passwort: {}", "Sonnenblume"),
        ("Das Passwort ist {}.", "Größe2031"),
        ("Пароль: {}", "морж2031"),
        ("Пароль: {}", "purple walrus eats toast"),
        ("パスワードは{}です", "walrus"),
        ("測試機的密碼是{}。", "海象吃魚"),
        ("PIN is {}", "482913"),
        ("The PIN for the door is {}.", "4829"),
        ("PIN码是{}", "482913"),
    ],
)
def test_words_and_digits_are_found_right_after_their_label(shape, value):
    assert redact(shape.format(value)) == shape.format("[removed: password]")


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_kept(text):
    assert admitted(Entry(content=text)).content == redact(text, contacts=True) == text


@pytest.mark.parametrize(
    ("shape", "numbers"),
    [
        ("手机:{}", ["13812345678"]),
        ("Tel:{}", ["13812345678"]),
        ("张三-{}", ["13812345678"]),
        ("phone={}", ["13812345678"]),
        ("{} {}", ["13812345678", "13912345678"]),
        ("{}/{}", ["13812345678", "13912345678"]),
        ("{} {}", ["415-555-2671", "415-555-2672"]),
        ("{} (24 hours)", ["415-555-2671"]),
        ("{} (24 hours)", ["+1 415 555 2671"]),
        ("my number is {} or {}", ["4155552671", "4155552672"]),
        ("{} is my number", ["4155552671"]),
        ("reach Sam on {}.", ["4155552671"]),
        ("the office is on {}", ["020 7946 0958"]),
        ("前台{}", ["010-62345678"]),
        ("找他：{}。", ["１３８１２３４５６７８"]),
    ],
)
def test_phone_numbers_are_found(shape, numbers):
    removed = ["[removed: phone number]"] * len(numbers)
    assert redact(shape.format(*numbers), contacts=True) == shape.format(*removed)


@pytest.mark.parametrize("shape", ["For ssh access, mail {}", "ssh-keygen -C {}", "Mail {}: now"])
def test_an_address_near_a_command_is_still_an_address(shape):
    text = shape.format("sam@mail.example")
    assert redact(text, contacts=True) == shape.format("[removed: e-mail address]")


@pytest.mark.parametrize(
    "tag", ['<private note="x">', "<PRIVATE a='>' b=c>", "<private\n  why=1>", "<private hidden>"]
)
def test_a_private_tag_may_have_attributes(tag):
    text = f"Tabs.{tag}zebra</private >"
    assert admitted(Entry(content=text)).content == redact(text) == "Tabs."


@pytest.mark.parametrize("tag", ["<private>", '<private note="x">', "<private><private></private>"])
def test_an_unclosed_private_tag_is_refused_in_an_entry_and_hides_the_rest_elsewhere(tag):
    text = f"Tabs.{tag} zebra"
    assert redact(text) == "Tabs."
    with pytest.raises(InputError, match="never closed"):
        admitted(Entry(content=text))


@pytest.mark.parametrize(
    "told", ["The password is {}.", "<private>log in with password={}</private>"]
)
def test_a_secret_is_removed_where_it_is_repeated_without_its_label(told):
    for value in (made_up(12), "walrus77", "482913"):
        redactor, echo = Redactor(contacts=False), f"I tried {value}, and 用{value}也行"
        assert redactor.redact(echo) == echo
        assert redactor.redact(told.format(value)) == redact(told.format(value))
        assert redactor.redact(echo) == echo.replace(value, "[removed: password]")


def test_each_line_of_a_private_passage_is_removed_where_it_is_repeated():
    redactor = Redactor(contacts=False)
    redactor.redact("Plan it. <private>we close the Leeds office\nin March 2031</private>")
    assert redactor.redact("So we close the Leeds office.") == "So [removed: private]."


def test_an_ordinary_word_is_removed_again_only_where_it_is_quoted():
    redactor = Redactor(contacts=False)
    redactor.redact("The password is walrus. The PIN is 2031. <private>yes</private>")
    assert redactor.redact("A walrus, in 2031, yes.") == "A walrus, in 2031, yes."
    assert redactor.redact("I typed `walrus`.") == "I typed `[removed: password]`."


def test_a_weak_password_is_not_removed_from_inside_a_longer_word():
    redactor = Redactor(contacts=False)
    redactor.redact("The password is walrus77.")
    assert redactor.redact("Build walrus778 failed.") == "Build walrus778 failed."


def test_a_password_that_is_also_a_name_is_not_removed_again():
    redactor = Redactor(contacts=False)
    assert "[removed" in redactor.redact("Use postgresql://postgres:postgres@localhost/db")
    assert redactor.redact("The `postgres` service is up.") == "The `postgres` service is up."


def test_a_secret_is_found_after_any_number_of_labels():
    text = "keyboard " * 12_000 + "api_key={}"
    assert redact(text.format(made_up(24))) == text.format("[removed: key or token]")


def test_only_the_latest_secrets_are_remembered():
    redactor, values = Redactor(contacts=False), [f"walrus{n:04}" for n in range(1_000)]
    redactor.redact("\n".join(f"password={value}" for value in values))
    assert redactor.redact(f"{values[0]} {values[-1]}") == f"{values[0]} [removed: password]"


def jumbled_texts(count):
    """Labels, some cut from the patterns themselves, beside values and words of every kind."""
    sources = [labelled.PASSWORD, labelled.KEY, labelled.PIN.pattern, labelled.LOGIN_LABEL.pattern]
    sources += [formats.PAIR.pattern, formats.IN_COMMAND.pattern, formats.AFTER_OPTION.pattern]
    words = re.findall(r"[A-Za-z]{2,}|[^ -~]", " ".join(sources).replace(r"\b", " "))
    words += ["recovery phrase", "subscription key", "requirepass", "unlock code", "dbPwd", "cvv"]
    words += [
        one.strip("*") for one in plain_words(lambda row: f"{row.password} {row.key} {row.login}")
    ]
    words += ["密码", "密碼", "口令", "账密", "助记词", "私鑰", "密钥", "令牌", "凭据", "激活码"]
    words += ["pa\u017f\u017fword", "to\u212aen", "P\u0130N", "sign in with", "用户名密码", "登录"]
    shapes = [*POINTED_AT, *NEARBY, *BEFORE_A_KEY, "mysql -p{}", "zip -P {}", "curl --user a:{}"]
    shapes += ["echo {} | sudo -S", "identified by '{}'", "with password '{}'", "AUTH {}"]
    shapes += ["ldapadd -w {}", "smbclient -U a%{}", "redis-cli -a {}", "x --pass {}", "x -u a:{}"]
    shapes += ["x --auth {}", "login: root/{}", "帐户 root/{}", "call {}", "sl_key={}", "cl_pw={}"]
    shapes += ["iam_key={}", "secret_key={}", "{}-us1", "123456789:{}", "M{0:.23}.abcdef.{0:.27}"]
    numbers = ["+44 20 7946 0958", "0044 20 7946 0958", "(415) 555-2671", "555 2671", "４８２９"]
    numbers += ["１３８１２３４５６７８", "4829", "sam@mail.example", "walrus", "walrus77"]

    def value():
        alphabet = random.choice([string.hexdigits, "abcdef0123456789", string.ascii_lowercase])
        length = random.choice([8, 16, 24, 27, 32, 35, 44, 48, 64])
        return random.choice([made_up(length, alphabet), made_up(length), random.choice(numbers)])

    def part():
        word = random.choice([str, str.upper, str.title])(random.choice(words))
        labelled_value = word + random.choice([": ", "=", " is ", "是", " "]) + value()
        filler = random.choice(HARMLESS)
        shape = random.choice(shapes).format(value())
        return random.choice([word, labelled_value, value(), shape, filler, "so on " * 18])

    joints = [" ", " ", " ", "", "_", "\n", ", ", ". ", "\u00a0"]
    return [
        "".join(part() + random.choice(joints) for _ in range(random.choice([1, 1, 2, 3, 9])))
        for _ in range(count)
    ]


def test_the_quick_tests_before_the_patterns_change_nothing(monkeypatch):
    texts = jumbled_texts(6_000)
    quickly = [redact(text, contacts=True) for text in texts]
    for name in ("has", "has_run", "has_digits"):
        monkeypatch.setattr(Scanner, name, lambda *_, **__: True)
    monkeypatch.setattr(Scanner, "starts", lambda scanner, _: range(len(scanner.text)))
    monkeypatch.setattr(Scanner, "around", lambda scanner, *_: [(0, len(scanner.text))])
    monkeypatch.setattr(labelled, "PLAIN_WORD", re.compile("(?!)"))
    assert [redact(text, contacts=True) for text in texts] == quickly
    assert sum("[removed" in text for text in quickly) > len(texts) / 4


@pytest.mark.parametrize("word", ["Rangers", "FLOWERS", "walruses", "checkpoint", "Darwin"])
def test_a_password_is_not_taken_for_the_name_that_its_last_letters_spell(word):
    assert word not in redact(f"password={word}{7 * 11}")
