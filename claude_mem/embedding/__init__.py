"""From text to vectors: the encoders, building the model, and calibration."""
