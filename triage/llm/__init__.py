"""Back ends for a language model, and the jobs given to it. A model's reply is checked before anyone sees it."""
