from .dispatch import serves_any_size as serves_any_size
