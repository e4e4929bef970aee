"""What counts as a secret, a contact detail or private text, and what does not."""

import random
import string

import pytest

from claude_mem import InputError
from claude_mem.entry import Entry
from claude_mem.privacy.redaction import admitted, redact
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
]
HARMLESS = [
    "Never write the password to disk",
    "Never log the password to stdout",
    "Never send the password to Sentry",
    "Never send the password to server2",
    "Rename the column password to password_hash",
    "Change password to passwordHash",
    "The password is per-user",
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
    "ssh deploy@host.example.com",
    "ssh -i ~/.ssh/id -p 2222 deploy@host.example.com",
    "scp app.tar deploy@host.example.com:/srv",
    "先ssh到deploy@host.example.com",
    "See actions/runs/13812345678, order 13812345678 and sizes 256 512 1024",
    "Each call returns 10000000 rows, at 1764581400 on 2026-12-01 09:30",
    "The phone app talks to 192.168.10.100",
    "Paste <private key> into <private-notes>, or write <private/>",
]


@pytest.fixture(autouse=True)
def _repeatable():
    """By chance, a random value can look like a word."""
    state = random.getstate()
    random.seed(0)
    yield
    random.setstate(state)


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
        ("the password is {}.", "walrus"),
        ("Set the admin password to {}", "walrus"),
        ("the password we use for staging is {}", "walrus"),
        ("密码是{}，别外传", "walrus"),
        ("密码是{}。", "海象吃鱼"),
        ("the password is {} for now", "purple walrus eats toast"),
        ("The passphrase is {}.", "my walrus has fleas"),
        ('password: "{}"', "walrus on toast"),
        ("the password is {}", "Walrus(2031)"),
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
