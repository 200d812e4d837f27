from typing import final

@final
class Leaves:
    def add_rows(self) -> None: ...
