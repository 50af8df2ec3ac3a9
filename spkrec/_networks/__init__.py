"""Finding pretrained networks, and opening them in onnxruntime."""
