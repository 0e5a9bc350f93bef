class UserError(RuntimeError):
    """Something that the user can put right. Its text says how."""
