"""The dashboard. `python app.py` runs it; a WSGI server takes `app:server`."""

import sys

from ceda_core.cli import main
from ceda_core.cli.servers import load_dashboard
from ceda_core.settings import server_settings

if __name__ == "__main__":
    sys.exit(main())

server = load_dashboard(server_settings())
