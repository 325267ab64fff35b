"""The records that every part shares. They are also the API's bodies and what the store keeps."""
