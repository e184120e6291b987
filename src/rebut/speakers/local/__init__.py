"""The embedded model: llama.cpp on this machine, with no account and no server to set up."""
