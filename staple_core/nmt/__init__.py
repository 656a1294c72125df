"""The generation stage: the Transformer, checkpoint loaders, search and rescoring."""
