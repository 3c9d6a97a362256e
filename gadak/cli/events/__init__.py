"""Follow builds by Eiffel events."""
