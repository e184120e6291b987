import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.masking import mask, mask_passages
from rebut.core.secrets import Redactor
from rebut.core.source import Source
from rebut.corpus.readers import read
from tests.support.repository import KEY_BODY, PRIVATE_KEY, TOKEN

# The secret is between « and ».
SECRETS = {
    "app.yaml": [
        "db:\n  password: «hunter»\n  host: db",
        "  password: «correct horse battery»  # rotate",
        "  password: '«it is: #1»'",
        "  password: «Tr0ub4dor&3(x),»",
        "  password: «123456»",
        "  - POSTGRES_PASSWORD=«postgres»",
        "  - name: DB_PASSWORD\n    value: «hunter»",
        "  password: |\n    «hunter»\n  user: ann",
        "  password:\n    «hunter22»",
        "db: {user: ann, password: «hunter22», port: 1}",
        "  pass: «hunter22»",
        "  clientSecret: «abcdefgh»",
        "  DB_PASSWORD: ${DB_PASSWORD:-«hunter»}",
    ],
    "app.ini": [
        "password = «hunter»",
        "db.password=«my.pass.word»",
        "Passwort = «Grüße!»\r",
        "pwd: «p@ss;w0rd»",
    ],
    "run.sh": [
        "SMTP_PASS=«hunter»",
        "export DB_PASSWORD=«s3cr3t!»",
        "DB_PASSWORD_PROD=«$ecr3t»",
        "# OLD_PASSWORD=«hunter»",
        "PGPASSWORD=«hunter» psql -h db",
        "docker run -e MYSQL_ROOT_PASSWORD=«root» mysql",
        "tool --password «hunter» --user ann",
        "tool --token=«abc123def»",
        "mysql -u root -p«hunter» shop",
        "curl -u ann:«hunter» https://example.com",
        'curl -H "Authorization: Bearer «abc123.def456»" x',
        'curl -H "X-Api-Key: «abc123def456»" x',
        "AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCY»",
        "STRIPE_KEY=«9f8a7b6c5d4e3f2a1b0c»",
        "ENV DB_PASSWORD «hunter»",
    ],
    "app.py": [
        'PASSWORD = "«hunter»"',
        'password: str = "«hunter»"',
        'connect(user="ann", password="«a\\"b c»", port=1)',
        "settings['api_key'] = '«abcdef»'",
        'if password == "«hunter»":',
        'os.getenv("DB_PASSWORD", "«hunter»")',
        'dsn = "host=db password=«hunter2» user=ann"',
        'dsn = "Server=db;Password=«hunter»;"',
        'SECRET_KEY = """«hunter»"""',
        f"client = Client('«{TOKEN}»')",
    ],
    "app.js": ['const dbPassword = process.env.DB_PASSWORD || "«hunter»";', 'db.setPassword("«hunter»");'],
    "app.go": [
        'password := "«hunter»"',
        'var password string = "«hunter»"',
        '"ann:«hunter»@tcp(db:3306)/shop"',
    ],
    "web.config": [
        "<password>«hunter»</password>",
        '<add key="SmtpPassword" value="«hunter»" />',
        '<property name="password">«hunter»</property>',
        '<user name="ann" password="«hunter»"/>',
        '<add connectionString="Server=db;User Id=sa;Password=«hunter»;Encrypt=true" />',
    ],
    "": [
        '{"user": "ann", "password": "«hunter»"}',
        '"{\\"password\\": \\"«hunter»\\"}"',
        "postgres://ann:«hunter»@db:5432/shop",
        "redis://:«p@ss/w0rd»@cache",
        "DATABASE_URL=mysql://ann:«p#ss»@db/shop",
        "jdbc:mysql://db/shop?user=ann&password=«hunter»&ssl=true",
        "Server=db;Uid=ann;Pwd=«hunter»;",
        "Password=«hunter»;Server=db",
        'password: "«two»\n«lines»"',
        "Server=db;Uid=ann;Pwd=«hunter two»;Encrypt=true",
        "Driver={SQL};Uid=ann;PWD={«hun;ter»};",
        "Authorization: Basic «YW5uOmh1bnRlcg==»",
        "CREATE USER ann WITH PASSWORD '«hunter»';",
        "CREATE USER ann IDENTIFIED BY '«hunter»';",
        "Is it safe that the admin password is «hunter22»?",
        "Is password=«hunter22» too weak?",
        "**Password:** «hunter22»",
        "password: «hunter»",
        "  password: «correct horse battery»",
        "requirepass «hunter22»",
        "user | password | role\nann | «hunter» | admin\nbob | «letmein» | guest",
        "| Host | db |\n| Password | «hunter22» |\n| Port | 5432x1 |",
        "\n".join(["@@ -3,2 +3,2 @@ «{}»", "-«{}»", "+«{}»", " «{}»"]).format(*KEY_BODY),
    ],
}
HARMLESS = {
    "app.py": [
        "password = hunter2",
        "connect(password=pw, token=token2)",
        "def login(password: str, api_key: Key | None = None):",
        'password = os.environ["DB_PASSWORD"]',
        'password = input("Password: ") or ask("Again")',
        'password = ""',
        'password = f"{prefix}-x"',
        'token = "SEMICOLON"',
        'api_key_env = "MY_KEY"',
        'fields = ("password", "email")',
        'url = f"postgres://{user}:{password}@{host}/db"',
        'headers = {"Authorization": f"Bearer {token}"}',
        'cache_key = "users-2024-v2"',
        'errors = {"password": "The password is too short."}',
        "if not password:\n    return1",
    ],
    "app.yaml": [
        "password: ${DB_PASSWORD}",
        "password: ${{ secrets.DB }}",
        'password: "{{ vault_password }}"',
        "password: <your password>",
        "password: null",
        "password: *shared",
        "password_file: /run/secrets/db",
        "password_min_length: 12",
        "secretName: tls-2024",
        "password:\n  type: string",
        "max_tokens: 4096",
    ],
    "": [
        "password = read_password(prompt)",
        "self.password = password",
        "  password: string;",
        "Password: must have twelve characters.",
        "Our trade secret: we answer the phone.",
        "Key: 2023 revenue passed $4.5 billion; pass-through costs: 12%",
        "The password is stored as a hash.",
        "https://example.com:8080/a?mail=ann@example.com",
        "ssh://git@example.com:22/repo",
        "Authorization: Bearer YOUR_TOKEN",
        "Repurchase authorization: $500,000,000",
        "Key | 2023 | 2022\nRevenue | 1,200 | 1,100",
        "sha256: " + "0a1b2c3d" * 8 + "\n" + "0a1b2c3d" * 8,
    ],
}


def cases(table):
    return [(name, text) for name, texts in table.items() for text in texts]


@pytest.mark.parametrize(("name", "marked"), cases(SECRETS))
def test_the_value_is_masked_and_nothing_else(name, marked):
    parts = marked.replace("»", "«").split("«")
    assert mask("".join(parts), name) == "[redacted]".join(parts[::2])
    assert mask("[redacted]".join(parts[::2]), name) == "[redacted]".join(parts[::2])


@pytest.mark.parametrize(("name", "text"), cases(HARMLESS))
def test_what_only_speaks_of_a_secret_stays(name, text):
    assert mask(text, name) == text


def test_each_file_of_a_patch_is_judged_by_its_own_name():
    patch = "diff --git a/a.py b/a.py\n+password = hunter\ndiff --git a/a.ini b/a.ini\n-password = "
    assert mask(patch + "hunter\n") == patch + "[redacted]\n"


KEY = PRIVATE_KEY.replace("\n-----END", "\nZq8Lm2X=\n-----END")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deploy.txt", KEY),
        ("deploy.txt", KEY.replace("\n", "\r\n")),
        ("deploy.txt", KEY.replace("KEY-----\n", "KEY-----\nProc-Type: 4,ENCRYPTED\n\n", 1)),
        ("deploy.txt", KEY.replace("\n", "")),
        ("deploy.md", f"# Key\n\n```\n{KEY}```\n"),
        ("change.patch", KEY.replace("\n", "\n+")),
        ("change.patch", KEY.replace("\n", "\n-")),
        ("change.patch", "@@ -1 +1 @@\n " + KEY[-170:].partition("\n")[2].replace("\n", "\n ")),
        ("app.yaml", "tls: |\n  " + KEY.replace("\n", "\n  ")),
        ("app.py", "PEM = (\n" + "".join(f'    "{line}\\n"\n' for line in KEY.splitlines()) + ")"),
        ("app.js", json.dumps(KEY)),
        ("account.json", json.dumps({"pem": KEY})),
        ("account.jsonl", json.dumps({"pem": KEY})),
    ],
    ids=lambda value: value[:12],
)
def test_no_part_of_a_private_key_is_left_in_any_passage(name, content):
    passages = read(name, content.encode())
    masked = mask_passages(passages, name).passages
    assert not any(part in repr(masked) for part in ("MIIE", "Us8c", "Zq8Lm2X"))
    assert "END PRIVATE" in " ".join(repr(masked).split())
    assert [p.text.count("\n") for p in masked] == [p.text.count("\n") for p in passages]


@given(st.integers(0, 1000), st.sampled_from(["a.txt", "a.md"]), st.sampled_from(["x ", "x\n", "x,"]))
def test_a_secret_is_masked_wherever_the_passages_are_cut(lead, name, filler):
    long = "eyJhbGciOiJIUzI1NiJ9.eyJ" + "Zq8Lm2Xv" * 150 + ".c2lnbmVk"
    text = f'{filler * lead} password: "Zq8 and Lm2" {long} {TOKEN} {filler * 200}'
    masked = repr(mask_passages(read(name, text.encode()), name).passages)
    assert not any(part in masked for part in ("Zq8", "Lm2", "c2lnbmVk", TOKEN[-8:]))


def test_a_secret_in_a_heading_leaves_the_locators_too():
    text = f"# {'Long ' * 11}{TOKEN}\n\n" + "A paragraph.\n\n" * 200
    assert TOKEN[:10] not in repr(mask_passages(read("a.md", text.encode()), "a.md"))


@given(st.lists(st.sampled_from([*"\n\"'=:|<>\\ ;@İ", "password", "hunter22", " | ", "://", TOKEN, KEY])))
def test_every_line_stays(parts):
    assert mask("".join(parts)).count("\n") == "".join(parts).count("\n")


def test_json_stays_json_and_a_reply_stays_as_written():
    redact, text = Redactor([]), 'Set password = "hunter22"\nand DB_PASS=hunter'
    assert redact.json([{"a": text}, 1]) == [{"a": 'Set password = "[redacted]"\nand DB_PASS=[redacted]'}, 1]
    assert redact(text) == text


def test_a_key_of_the_environment_is_replaced_across_passages(monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "Zq8Lm2Xv" * 5)
    passages = read("a.txt", ("x" * 880 + "Zq8Lm2Xv" * 5 + "x" * 880).encode())
    assert "Zq8" not in repr(Redactor([]).source(Source(id="S1", name="a", sha256="", passages=passages)))
