"""Adapters for other libraries. `import streammetrics` loads none of them."""
