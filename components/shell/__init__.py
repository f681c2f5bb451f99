"""The frame around every page: header, navigation and tour."""
