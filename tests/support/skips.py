NO_GPU = "needs a GPU"
NO_MODEL = "a model cannot be had"
NO_SHARED = "needs ../shared"
NO_SERVICES = "needs Kafka and Redis: run `make services`"
# In CI, any other skip is a failure.
EXCUSES = (NO_GPU, NO_MODEL, NO_SHARED)
