"""Following streams of setpoints: poses, twists and joints."""
