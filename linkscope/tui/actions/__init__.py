"""What the keys do. An action that does not apply raises LinkScopeError, whose text goes on the message line."""
