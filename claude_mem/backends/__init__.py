"""The stores. Only the factory imports one, and the rest of the code sees `Store`."""
