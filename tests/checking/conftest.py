from tests.engine.conftest import tiny_bart

__all__ = ["tiny_bart"]
