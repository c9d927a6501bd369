"""Parts of pages: widgets with the state that they read and change."""
