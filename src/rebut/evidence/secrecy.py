"""Spots files that probably hold a credential, so that none goes to a model unasked."""

import re
from pathlib import PurePath

SECRET_FOLDERS = frozenset({".aws", ".azure", ".gnupg", ".kube", ".password-store", ".ssh"})
_WORD = "(secrets?|credentials?|passwords?|api[_-]?keys?)"
_DATA = "(json|ya?ml|toml|ini|cfg|conf|properties|xml|csv|txt)"
_NAME = re.compile(
    rf"""
      \.env([._-].*)? | .*\.env | \.envrc | \.dev\.vars
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]*
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup|secrets?)
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|my\.cnf|s3cfg|vault-token) | kubeconfig | auth\.json
    | (\.|\.git-)?{_WORD} | (.*[._-])?{_WORD}(\.(local|dev|prod|production))?\.{_DATA}
    | client_secret.*\.json | \.?token(\.txt|\.json)?
    """,
    re.VERBOSE,
)
_TEMPLATE = re.compile(r"[._-](example|sample|template|dist)\b")
_CODE_OR_PROSE = re.compile(r".*\.(py|js|ts|go|rs|rb|java|md|rst)")

# Kept apart, because the regex engine finds a leading literal much faster than an alternation.
_SHAPES = (
    ("a private key", r"PRIVATE KEY(?: BLOCK)?-----[\s\S]{0,300}?([A-Za-z0-9+/]{40,})"),
    ("a private key", r"AGE-SECRET-KEY-1([A-Z0-9]{50,})"),
    ("an AWS key", r"A[KS]IA([A-Z0-9]{16})\b"),
    ("a GitHub token", r"gh[pousr]_([A-Za-z0-9]{36,})"),
    ("a GitHub token", r"github_pat_(\w{50,})"),
    ("a GitLab token", r"glpat-([\w-]{20,})"),
    ("an API key", r"sk-(?:ant|proj|or|svcacct|admin)-([\w-]{24,})"),
    ("an API key", r"sk-([A-Za-z0-9]{32,})"),
    ("an API key", r"gsk_([A-Za-z0-9]{48,})"),
    ("an API key", r"xai-([A-Za-z0-9]{48,})"),
    ("a Google key", r"AIza([\w-]{35})(?![\w-])"),
    ("a Slack token", r"xox[abeprs]-(\d[A-Za-z0-9-]{20,})"),
    ("a Slack webhook", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    ("a Stripe key", r"[sr]k_live_([A-Za-z0-9]{20,})"),
    ("a Hugging Face token", r"hf_([A-Za-z0-9]{34})\b"),
    ("an npm token", r"npm_([A-Za-z0-9]{36})\b"),
    ("a PyPI token", r"pypi-AgE([\w-]{50,})"),
    ("a SendGrid key", r"SG\.([\w-]{22}\.[\w-]{43})"),
    ("an Azure key", r"AccountKey=([A-Za-z0-9+/]{86})=="),
)
# PowerShell's `>>` adds UTF-16 to a plain log, and that part is read with a space after each letter.
_SPACED_OUT = re.compile(r" (?:\S ){18,}\S?")
_PLACEHOLDER = re.compile(r"example|your[_-]|xxxxxx|000000", re.IGNORECASE)


def secret_by_name(path: PurePath) -> str | None:
    name = path.name.lower()
    if _TEMPLATE.search(name) or _CODE_OR_PROSE.fullmatch(name):
        return None
    if _NAME.fullmatch(name) or path.parent.name in SECRET_FOLDERS:
        return "likely a secret, by its name"
    return None


def secret_by_content(text: str) -> str | None:
    """Names the kind of secret, and never its value."""
    runs = (text[max(run.start() - 1, 0) : run.end()] for run in _SPACED_OUT.finditer(text))
    text = "\n".join([text, *(run.replace(" ", "") for run in runs)])
    for kind, shape in _SHAPES:
        for found in re.finditer(shape, text):
            before = text[max(found.start() - 2, 0) : found.start()]
            inside_word = before[-1:].isalnum() and not before.startswith("\\")
            if not inside_word and len(set(found[1])) > 6 and not _PLACEHOLDER.search(found[1]):
                return f"likely a secret: it holds {kind}"
    return None
