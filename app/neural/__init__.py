"""The one back-propagation network, its trainers and its searches."""
