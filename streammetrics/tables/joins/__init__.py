"""Tables whose rows go together by id: predictions and their truth, or one for each model."""
