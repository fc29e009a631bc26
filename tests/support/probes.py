import urllib.error
import urllib.request

from prometheus_client.parser import text_string_to_metric_families


def get(port, path):
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""


def metrics(port):
    samples = (
        sample for family in text_string_to_metric_families(get(port, "/metrics")[1]) for sample in family.samples
    )
    return {(sample.name.removeprefix("groundstream_"), *sample.labels.values()): sample.value for sample in samples}
