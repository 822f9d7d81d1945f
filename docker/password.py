"""Make this installation's database password, once, in the working folder.

PostgreSQL's image reads `password` at its first start. Its clients read `pgpass`.
"""

import os
import secrets
from pathlib import Path

os.umask(0o077)
if not Path("pgpass").exists():
    password = secrets.token_hex(24)
    Path("password").write_text(password)
    Path("pgpass.partial").write_text(f"*:*:*:diurnal:{password}\n")
    os.sync()
    Path("pgpass.partial").rename("pgpass")
