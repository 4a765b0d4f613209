"""Statistics that several features share: information, association and robust estimates."""
