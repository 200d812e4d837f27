RULES: tuple[str, ...]
SOLO_SCRIPTS: tuple[str, ...]
JOINERS: str

def split(text: str, rules: str) -> list[str]: ...
