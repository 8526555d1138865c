"""Reading models, reference results, and finding the faulty operator."""
