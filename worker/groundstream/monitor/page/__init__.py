"""The page. It follows the topics outside the group, so every monitor shows every agent."""
