import pytest
from hypothesis import given
from hypothesis import strategies as st

from hook_plugin.sources.scrub import scrub

# Put together here, so that secret scanners do not take this file for a leak.
TAIL = "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7c"
KEY_BLOCK = f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{TAIL}\n{TAIL}"


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        *(
            ("use {} for it", prefix + TAIL)
            for prefix in ("sk-ant-api03-", "sk-", "ghp_", "github_pat_", "glpat-", "xoxb-", "hf_")
        ),
        ("密钥是{}。", "sk_live_" + TAIL),
        ("id {} here", "AKIA" + "Q3ZP7XK2M9WD4RT8"),
        ("key {}", "AIza" + TAIL),
        ("jwt {} end", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
        ("before\n{}\nafter", f"{KEY_BLOCK}\n-----END RSA PRIVATE KEY-----"),
        ("cut short:\n{}", KEY_BLOCK),
        ("postgres://app:{}@db.internal:5432/shop", "p@ss-word"),
        ("redis://:{}@cache", "hunter2"),
        ("Authorization: Bearer {}", TAIL),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("curl -u admin:{} https://example.com", "hunter2"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("export DB_PASSWORD={}", "correcthorse"),
        ("AWS_SECRET_ACCESS_KEY={}", f"wJal/{TAIL}+Q"),
        ("aws_secret_access_key = {}", f"wJal/{TAIL}"),
        ('{{"password": "{}", "user": "app"}}', "two words"),
        ("api_key = '{}'", "0123456789abcdef0123456789abcdef"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ("the password is {}.", "Tr0ub4dor&3"),
        ("the password for the staging db is {}, keep it safe", "hunter2!x"),
        ("my API key is {}", "9f8e7d6c5b4a39281706"),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{TAIL}"),
        *(
            (around, "New-York2024!x")
            for around in (
                "DB_PASSWORD={}",
                "define('DB_PASSWORD', '{}');",
                "<password>{}</password>",
                "- name: DB_PASSWORD\n  value: {}",
                "password:\n{}",
                "pw: {}",
                "sshpass -p {} ssh box",
                "docker login -u me -p {}",
                "redis-cli -a {}",
                "CREATE USER a IDENTIFIED BY '{}';",
                "log in to staging with admin / {}, then look",
            )
        ),
        ("DB_PASSWORD={}", "$uper$ecret99"),
        ("os.environ['API_KEY'] = '{}'", TAIL),
        ('<add key="ApiKey" value="{}"/>', TAIL),
        ("my api key for the mailer: {}", TAIL),
        ("the token for staging is {}", TAIL),
        ("postgres://app:{}@db/x", "pa/ss99word"),
        ('"key": "{}', KEY_BLOCK.replace("\n", "\\n")),
        ("https://x.example/f?sig={}&v=1", TAIL),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(around, secret):
    assert scrub(around.format(secret)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 3f786850e387550fdab836ed7e6dc881de23001b and a1b2c3d",
        "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "session 550e8400-e29b-41d4-a716-446655440000",
        "call AbstractSingletonProxyFactoryBean2 or get_user_access_token_for_session_v2",
        "the task-runner-with-a-very-long-name-2024 and sk-learn-compatible-estimators",
        "git@github.com:acme/shop.git and http://localhost:3000/@scope/name",
        "max_tokens=4096, token_count: 1234567890123",
        "password = os.environ['DB_PASSWORD'] or password=get_password(user)",
        "def login(password: str, token: Optional[str])",
        "API_KEY=$API_KEY and postgres://app:${PASSWORD}@db",
        "the password is hashed with argon2id, and the token is refreshed hourly",
        "PWD=/home/dev/shop",
        "send the password to validatePassword, not the password resetToken field",
        "the password is base64 encoded on the sk-learn-pipeline-v2-experiment branch",
        "fields = ['password', 'email'] and the first pass: parsing",
        "the primary key is customer_id_2024",
    ],
)
def test_hashes_identifiers_and_talk_about_secrets_survive(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d", "a  d"),
        ("a <PRIVATE>b<private>c</private>d</Private> e", "a  e"),
        ("a <private>never closed", "a "),
        ("a </private> b", "a  b"),
    ],
)
def test_private_text_goes(text, kept):
    assert scrub(text) == kept


@given(st.text(), st.text(), st.sampled_from(" \n\t\"'`=:("))
def test_a_token_goes_whatever_stands_around_it(before, after, gap):
    assert TAIL not in scrub(f"{before}{gap}ghp_{TAIL} {after}")


def test_nothing_secret_reaches_the_disk_by_any_route(plain):
    leak = f"ghp_{TAIL} <private>zebra</private>"
    chat = plain.conversation().user(f"Deploys always use the token {leak} from the vault.")
    chat.assistant(leak).edit("a.py", new=leak).tool("Bash", {"command": leak}, leak)
    chat.tool("AskUserQuestion", {}, details={"answers": {f"Use {leak}?": leak}})
    chat.assistant(
        [{"type": "tool_use", "id": "1", "name": "ExitPlanMode", "input": {"plan": leak}}]
    )
    plain.index(chat)

    assert plain.search("vault")
    assert TAIL.lower().encode() not in plain.stored_bytes().lower()
    assert b"zebra" not in plain.stored_bytes()
