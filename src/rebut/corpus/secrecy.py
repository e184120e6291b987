"""Spots files whose names say that they hold credentials, so that none goes to a model unasked."""

import re
from pathlib import PurePath

BY_NAME = "likely a secret, by its name"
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


def secret_by_name(path: PurePath) -> str | None:
    name = path.name.lower()
    if _TEMPLATE.search(name) or _CODE_OR_PROSE.fullmatch(name):
        return None
    if _NAME.fullmatch(name) or path.parent.name in SECRET_FOLDERS:
        return BY_NAME
    return None
