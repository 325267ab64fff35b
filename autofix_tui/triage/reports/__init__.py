"""Reports on their way in: from people, from monitoring, and onto their tickets."""
