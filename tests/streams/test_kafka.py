import json
import uuid

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

from headrace.errors import HeadraceError
from headrace.streams import KafkaSink, run_available
from tests.streams.broker import running_broker

pytestmark = pytest.mark.kafka


class Topic:
    def __init__(self, servers):
        self.servers, self.name = servers, f"topic-{uuid.uuid4().hex}"
        self.settings = {"bootstrap.servers": servers, "enable.metrics.push": False}
        self.admin = AdminClient(self.settings)
        self.admin.create_topics([NewTopic(self.name, 2)])[self.name].result()

    def send(self, *values, partition=0, **more):
        producer = Producer(self.settings)
        for value in values:
            producer.produce(self.name, value, partition=partition, **more)
        assert producer.flush(60) == 0

    def read(self, reader, **options):
        given = {"kafka.bootstrap.servers": self.servers, "subscribe": self.name, **options}
        return reader.format("kafka").options(**{k: v for k, v in given.items() if v is not None}).load()

    def values(self, reader, **options):
        return self.read(reader, **options).select(F.col("value").cast("string"))


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with running_broker(tmp_path_factory.mktemp("kafka")) as addresses:
        yield addresses


@pytest.fixture
def topic(broker):
    return Topic(broker[0])


def test_each_record_is_loaded_once_within_the_limit_and_new_partitions_are_found(bench, topic):
    topic.send("a", "b", "c", "d")
    topic.send("e", None, partition=1)
    query = f"""SELECT value::string AS v, partition, offset FROM STREAM read_kafka(
        bootstrapServers => '{topic.servers}',
        subscribe => '{topic.name}', startingOffsets => 'earliest', maxOffsetsPerTrigger => 3)"""
    assert [(each.input_rows, each.backlog.records) for each in bench.run(query)] == [(3, 3), (3, 0)]
    assert bench.run(query) == []
    topic.admin.create_partitions([NewPartitions(topic.name, 3)])[topic.name].result()
    topic.send("f", partition=2)
    bench.run(query)
    assert bench.rows() == [["a", 0, 0], ["b", 0, 1], ["c", 0, 2], ["d", 0, 3], ["e", 1, 0], ["f", 2, 0], [None, 1, 1]]


def test_a_stream_starts_at_the_end_and_notices_lost_records(bench, topic):
    topic.send("before")
    assert [each.input_rows for each in bench.run(topic.values(bench.spark.readStream))] == [0]
    topic.send("lost", "kept")
    for deletion in topic.admin.delete_records([TopicPartition(topic.name, 0, 2)]).values():
        deletion.result()
    with pytest.raises(HeadraceError, match="KAFKA_DATA_LOSS"):
        bench.run(topic.values(bench.spark.readStream))
    bench.run(topic.values(bench.spark.readStream, failOnDataLoss="false"))
    assert bench.rows() == [["kept"]]


def test_a_batch_read_takes_offsets_times_and_patterns(bench, topic):
    for number in range(3):
        topic.send(str(number), timestamp=1_700_000_000_000 + number * 1000)

    def read(**options):
        return "".join(row.value for row in topic.values(bench.spark.read, **options).collect())

    def offsets(first, second):
        return json.dumps({topic.name: {"0": first, "1": second}})

    assert read(subscribe=None, subscribePattern=topic.name[:-1] + ".") == "012"
    assert read(startingOffsets=offsets(1, -2), endingOffsets=offsets(2, -1)) == "1"
    assert read(subscribe=None, assign=json.dumps({topic.name: [0]}), startingTimestamp=1_700_000_000_500) == "12"
    for condition, options in [
        ("KAFKA_UNKNOWN_TOPIC", {"subscribe": "missing"}),
        ("KAFKA_INVALID_OPTION", {"startingOffsets": "soon"}),
        ("KAFKA_INVALID_OPTION", {"kafka.no.such.setting": "1"}),
        ("KAFKA_INVALID_OPTION", {"subscribe": None}),
    ]:
        with pytest.raises(PySparkException, match=condition):
            read(**options)


def test_a_transaction_s_markers_and_aborted_records_are_passed_over(bench, topic):
    producer = Producer({**topic.settings, "transactional.id": topic.name})
    producer.init_transactions()
    for value, end in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
        producer.begin_transaction()
        producer.produce(topic.name, value, partition=0)
        producer.flush()
        end()
    options = {"startingOffsets": "earliest", "kafka.isolation.level": "read_committed"}
    bench.run(topic.values(bench.spark.readStream, **options))
    assert bench.rows() == [["kept"]]


def test_rows_reach_a_topic_with_keys_and_headers_behind_a_login(bench, broker, topic):
    login = (
        'kafkashaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="test" password="{}";'
    )
    options = {
        "kafka.bootstrap.servers": broker[1],
        "kafka.security.protocol": "SASL_PLAINTEXT",
        "kafka.sasl.mechanism": "PLAIN",
        "kafka.sasl.jaas.config": login.format("test-secret"),
        "topic": topic.name,
    }
    bench.land("1.json", [{"key": "k", "value": "Plzeň"}, {"key": "gone"}])
    headers = F.expr("array(named_struct('key', 'from', 'value', cast('here' AS binary)))")
    stream = bench.stream(bench.loader("key STRING, value STRING").withColumn("headers", headers))
    assert [each.output_rows for each in run_available(bench.context, stream, KafkaSink(options))] == [2]
    bench.spark.sql("SELECT 'batch' AS key, 'x' AS value").write.format("kafka").options(**options).save()
    topic.read(bench.spark.read, includeHeaders=True).createOrReplaceTempView("records")
    rows = bench.rows("SELECT key::string, value::string, headers[0].value::string, timestampType FROM records")
    assert rows == [["batch", "x", None, 0], ["gone", None, "here", 0], ["k", "Plzeň", "here", 0]]

    wrong = options | {"kafka.sasl.jaas.config": login.format("wrong-secret"), "kafka.default.api.timeout.ms": "3000"}
    for attempt in (
        topic.read(bench.spark.read, **wrong).collect,
        bench.spark.sql("SELECT 'x' AS value").write.format("kafka").options(**wrong).save,
    ):
        with pytest.raises(PySparkException, match="Authentication failed") as raised:
            attempt()
        assert "wrong-secret" not in str(raised.value)
