import base64
import hashlib

from .stringutils import to_bytes


def base64_b64encode(instr: str | bytes) -> str:
    return base64.b64encode(to_bytes(instr)).decode()


def base64_b64decode(instr: str | bytes) -> str | bytes:
    decoded = base64.b64decode(instr)
    try:
        return decoded.decode()
    except UnicodeDecodeError:
        return decoded


def md5_digest(instr: str | bytes) -> str:
    return hashlib.md5(to_bytes(instr)).hexdigest()


def sha1_digest(instr: str | bytes) -> str:
    return hashlib.sha1(to_bytes(instr)).hexdigest()


def sha256_digest(instr: str | bytes) -> str:
    return hashlib.sha256(to_bytes(instr)).hexdigest()


def sha512_digest(instr: str | bytes) -> str:
    return hashlib.sha512(to_bytes(instr)).hexdigest()
