"""The cocotb benches that ``pllonn verify`` runs."""
