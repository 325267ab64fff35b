"""The screens. All but the dashboard are imported when they are first opened."""
