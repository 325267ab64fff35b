import pytest

from autofix_tui.domain.signatures import SAME_FAULT
from autofix_tui.rules.signatures import compare, signature_of

POOL = (
    'psql: error: connection to server at "127.0.0.1", port 6432 failed: '
    "FATAL:  no more connections allowed (max_client_conn)"
)
CRASH = "nginx: worker process exited on signal 11"
HEAP = "java.lang.OutOfMemoryError: Java heap space"
REFUSED = "dial tcp 10.0.3.4:5432: connect: connection refused"
LEASE = "Mar  2 09:14:07 app-3 ledger[812]: ERROR could not renew lease: token rejected"
EXTENT = "ORA-01653: unable to extend table SALES.LINES by 128 in tablespace USERS"
PYTHON = """Traceback (most recent call last):
  File "/opt/{app}/run.py", line {line}, in write
    out.write(chunk)
OSError: [Errno 28] No space left on device"""
JAVA = """Exception in thread "pool-2-thread-{line}" {heap}
\tat java.base/java.util.Arrays.copyOf(Arrays.java:3537)
\tat com.shop.{app}.Exporter.render(Exporter.java:{line})""".replace("{heap}", HEAP)
GO = """panic: runtime error: invalid memory address or nil pointer dereference

goroutine {line} [running]:
main.(*{app}).pick(0x0, {{0xc0001a2000, 0x5}})
\t/src/main.go:{line} +0x1b"""
NODE = """TypeError: Cannot read properties of undefined (reading 'sku')
    at price (/srv/{app}/cart.js:{line}:17)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)"""


def similarities(one, other):
    first, second = signature_of(one).text, signature_of(other).text
    return compare(first, second).similarity, compare(second, first).similarity


@pytest.mark.parametrize(
    "header",
    [
        "2026-03-02T09:14:07.123Z ERROR ",
        "2026-03-02 09:14:07,123 web-3 [main] ERROR ",
        "Mar  2 09:14:07 hermes checkout[812]: ",
        "2026-03-02T09:14:07+0000 web-3 checkout[404]: ",
        "<27>1 2026-03-02T09:14:07Z web-3 checkout 812 - - ",
        "E0302 09:14:07.123456    1187 pool.go:88] ",
        "2026/03/02 09:14:07 [error] 812#812: *9041 ",
        "2026-03-02 09:14:07.412 ERROR 812 --- [nio-8080-exec-7] c.s.Pool : ",
        "[ 8812.120034] ",
        "ERROR:checkout:",
        "checkout_1  | ",
        "[P1] ",
        "[09:14:07 ERR] ",
        "2026-03-02T09:14:07.1Z stderr F ",
        "2026-03-02 09:14:07,123 ERROR (default task-3) ",
        "2026-03-02 09:14:07.123+0000: 8120: error : ",
        "09:14:07.123 request_id=Fq2ZxbN [error] ",
        "E/Checkout( 812): ",
        "E [02/Mar/2026:09:14:07 +0100] ",
        "[Mar  2 09:14:07] WARNING[812][C-0000002a] ",
        "Mar  2 09:14:07 web-3 checkout: [812:3] error: ",
    ],
)
def test_a_header_does_not_hide_the_error(header):
    assert min(similarities(REFUSED, header + REFUSED)) >= 0.93


@pytest.mark.parametrize(
    "report",
    [
        "Hi team, getting this on web-3 since 10:20, can someone look?\n{}\nThanks, Priya",
        "The nightly export died, output below:\n{}",
        "we keep seeing {}",
        "Ticket #4411 - {}",
        "{} <-- this is new",
        "{}\nStarted after the deploy.",
        'Users get "{}" when they save',
        "$ ./export.sh\n{}",
        "\x1b[31m{}\x1b[0m",
        "```\n{}\n```",
        "2026-01-01 10:00:00 INFO tick 88\n{}\n2026-01-01 10:00:02 DEBUG heartbeat sent",
        "{0}\n{0}\n{0}",
    ],
)
@pytest.mark.parametrize("error", [POOL, CRASH, HEAP])
def test_the_error_is_found_in_what_surrounds_it(report, error):
    assert min(similarities(error, report.format(error))) >= 0.93


@pytest.mark.parametrize(
    "report",
    [
        "RESOLVED: {}",
        "[RESOLVED] {}",
        "RECOVERY: {}",
        "✅ {}",
        "Planned maintenance tonight, expect: {}",
        "We no longer see {}",
        "This is only a drill: {}",
        "Please do not restart anything.\n{}",
        "We are migrating this box, so: {}",
        "{}\nThanks, all sorted now",
        "{}\nI drained that one before lunch",
        "{}\nstatus: resolved",
        "{}\nseverity: ok",
        "{}\nProblem wurde behoben",
        "{}\n2026-01-01 10:00:09 INFO service recovered",
        "{}\n2026-01-01 10:00:09 ERROR disk quota exceeded",
        "{}\nWe also can't print.",
        "{}\nAlso the basket page looks odd.",
        "I think payroll is acting up as well\n{}",
        "We see that redis is down:\n{}",
        "Job 48211 has been stuck for 45 minutes\n{}",
        "Our certificate has expired.\n{}",
    ],
)
@pytest.mark.parametrize("error", [POOL, CRASH, HEAP])
def test_a_stand_down_or_a_second_fault_is_not_the_same(report, error):
    assert max(similarities(error, report.format(error))) < SAME_FAULT


@pytest.mark.parametrize(
    "report",
    [
        "Uploads fail about half the time. {}",
        "Tills in Leeds cannot take cards, screen shows\n{}",
        "Consumers are all stuck. From the broker log:\n{}",
        "The rollout never became healthy:\n{}",
        "Batch died halfway: {}",
        'Checkout hangs, then "{}"',
    ],
)
@pytest.mark.parametrize("error", [LEASE, EXTENT])
def test_a_complaint_does_not_hide_the_error(report, error):
    assert min(similarities(error, report.format(error))) >= SAME_FAULT


@pytest.mark.parametrize(
    "report",
    [
        "Uploads do not fail any more. It was\n{}",
        "Nothing fails now. Earlier:\n{}",
        'Jobs aren\'t failing with "{}"',
        "Uploads had been failing before the fix: {}",
        "The errors have stopped: {}",
        "The crashes stopped overnight\n{}",
        "The worker stopped logging: {}",
        "I cannot reproduce this\n{}",
        "Ops cannot find any trace of\n{}",
        "Writes might fail tonight with\n{}",
        "Writes can fail with\n{}",
        "Writes fail while the DBAs move the schema\n{}",
        "Sam aborted the run: {}",
        "Uploads fail. Legal wants a copy first.\n{}",
        "Uploads fail. Nobody touch it.\n{}",
        "Uploads fail. Over now.\n{}",
        "The demo system is failing: {}",
        "billing-api is failing: {}",
        "Kafka is crashing: {}",
        "Uploads fail on the replica\n{}",
        "It is down. From the redis log:\n{}",
        "Uploads fail with 502\n{}",
        "Uploads fail with signal 9: {}",
        "Uploads fail with a timeout\n{}",
        "Uploads fail and backups fail\n{}",
        "Agent cannot parse manifest\n{}",
        "Schema migration failed\n{}",
        "It never became healthy, now it is healthy:\n{}",
    ],
)
@pytest.mark.parametrize("error", [LEASE, EXTENT])
def test_what_says_more_than_a_complaint_counts(report, error):
    assert max(similarities(error, report.format(error))) < SAME_FAULT


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("payments-api is returning {} errors", "502", "504"),
        ("api returns {}s", "502", "504"),
        ("upstream failed, status: {}", "502", "504"),
        ('{{"level":"error","msg":"upstream failed","code":{}}}', "502", "504"),
        ("write failed: errno {}", "28", "24"),
        ("errno: {}", "-111", "-110"),
        ("container exited with code {}", "137", "143"),
        ("Exited ({}) 5 minutes ago", "137", "143"),
        ("upstream sent HTTP/1.1 {}", "502", "504"),
        ("proxy logged TCP_MISS/{} for /pay", "503", "403"),
        ("gateway error resp={} path=/pay", "502", "504"),
        ("pwrite returned {} on flush", "28", "5"),
        ("rsync died with {} during transfer", "12", "23"),
        ("cannot write journal ({})", "28", "13"),
        ("cannot write journal: {}", "28", "13"),
        ("child exit status was {}", "1", "2"),
        ("worker killed by {}", "9", "11"),
        ("ioctl failed ({})", "0x1f", "0x20"),
        ("cannot connect to api3.example.com:{}", "5432", "6379"),
        ("abend {} in step two", "0C4A", "0C7A"),
        ("zone us-east-1{} is down", "a", "b"),
        ("cannot open {}-2026-03-04-01.dump.gz", "orders", "billing"),
        ("link down on {}", "Gi1/0/14", "Gi1/0/48"),
        ("job failed on ORA-{}", "00060", "01555"),
        ("ERROR {} (HY000): statement aborted", "1205", "1213"),
        ("SQLSTATE[{}] connection failed", "53300", "08006"),
        ("query failed ({})", "40P01", "57P01"),
        ("update failed {}", "0x800f081f", "0x800f0922"),
        ("Event ID: {}", "7034", "7031"),
        ("timeout reading from 10.0.0.1:{}", "5432", "6379"),
        ("connect failed ('10.0.0.1', {})", "5432", "6379"),
        ("Disk failure on {}", "sda1", "sdb1"),
        ("Disk full on {}", "/var", "/data"),
        ("Disk full on {}", "/var", "/var/log"),
        ("Disk full on {}", "/data1", "/data2"),
        ("{}: drive is 98% full", "C", "E"),
        ("no free leases in {}", "10.40.0.0/22", "10.90.0.0/22"),
        ("lookup failed on {}:53", "127.0.0.53", "10.96.0.10"),
        ("{}-1 is down", "redis", "kafka"),
        ("Timeouts on {}-v2", "payments", "search"),
        ("pod {}-7d9f8c-x2k4q was OOMKilled", "payments", "search"),
        ("Mar  2 09:14:07 web-1 {}[8]: " + REFUSED, "checkout", "reviews"),
        ("[12-Mar-2026 14:00:09] WARNING: [pool {}] server reached its limit", "www", "admin"),
        ("{} is down, we see: " + HEAP, "checkout", "search"),
        ("I can't log in to {}", "Jira", "Confluence"),
        ("{}Error: bad thing", "Key", "Value"),
        ("replica is {}in sync", "", "not "),
        ("backup: {} errors", "0", "3"),
        ("cluster is degraded: {} unhealthy members", "0", "3"),
        ("write blocked, readonly={}", "0", "1"),
        ("child died, wstatus={}", "139", "134"),
        ("connect failed with WSAError {}", "10061", "10054"),
        ("TLS alert number {}", "40", "42"),
        ("broker sent CONNACK {} to us", "4", "5"),
        ("driver fault (slot B): {}, resetting", "79", "62"),
        ("open() -> {} in the loader", "13", "28"),
        ("relay busy: {} 4.7.0 try later", "421", "450"),
        ("the portal returns {} for all", "500.19", "500.30"),
        ("too many http_{} from the proxy", "502", "504"),
        ("alarm {} active on the chiller", "17", "22"),
        ("cannot bind to {}: in use", "80", "443"),
        ("connect denied, target={} comm=php", "6379", "3306"),
        ("I/O errors on {}", "nvme0n1", "nvme1n1"),
        ("neighbour lost on {}", "Vlan120", "Vlan300"),
        ("No space left on device: {}: no mutex", "AH00023", "AH00016"),
        ("Mar  2 09:14:07 web-1 {}[8]: op=charge status=500", "orders", "billing"),
        ("queue depth {} 100", ">", "<"),
        ("磁盘{}已满", "/var", "/data"),
        (POOL.replace("no more connections allowed", "{}"), "no more connections allowed", "x"),
    ],
)
def test_one_meaningful_word_sets_faults_apart(template, one, other):
    assert max(similarities(template.format(one), template.format(other))) < SAME_FAULT


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("gateway cannot reach inventory", "inventory cannot reach gateway"),
        ("web-1 cannot reach db-1", "db-1 cannot reach web-1"),
        ("orders: connection refused", "connection refused"),
        (f"billing: {HEAP}", f"search is giving {HEAP}"),
        (f"payroll: {POOL}", f"The wiki is failing: {POOL}"),
        (f"Imports fail.\n{EXTENT}", f"Exports fail.\n{EXTENT}"),
        ("Error: request rejected", "Uploads fail.\nError: request rejected"),
        (f"a-api: {REFUSED}", f"a-api: {REFUSED}\nb-api: {REFUSED}"),
        ("error: " + "word " * 300 + "alpha", "error: " + "word " * 300 + "omega"),
    ],
)
def test_in_doubt_faults_differ(one, other):
    assert max(similarities(one, other)) < SAME_FAULT


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("insert failed: too many parts ({})", "3012", "3300"),
        ("import failed with {} rows left", "28", "13"),
        ("worker failed (SIGKILL) Job: {}", "8812", "14"),
        ("mail deferred, delay={}", "502", "31"),
        ("cannot write /srv/cache/{}.bin", "3f/3fa91c0b7e", "a0/a07d44e912"),
        ("cannot delete {}", "blk_7 blk_8 blk_9", "blk_1"),
        ("lost try_1457144423722_{}_0", "m_000004", "r_000001"),
        ("login failed for station {}", "3C-22-FB-01-9A-77", "F0-18-98-AA-BE-0D"),
        ("worker timed out (pid:{})", "2291", "44"),
        ("upload failed, tid={} giving up", "gsk1c", "owmpq"),
        ("query {} failed: out of memory", "20260211_081402_k7x2m", "20260306_020001_wfhre"),
        ("cannot reach {}.example.com:443", "img3", "img7"),
    ],
)
def test_a_changing_value_does_not_set_faults_apart(template, one, other):
    assert min(similarities(template.format(one), template.format(other))) >= SAME_FAULT


@pytest.mark.parametrize("trace", [PYTHON, JAVA, GO, NODE])
def test_a_trace_is_known_by_the_application_that_raised_it(trace):
    known = trace.format(app="reports", line=12)
    assert similarities(known, trace.format(app="reports", line=502)) == (1, 1)
    assert max(similarities(known, trace.format(app="search", line=12))) < SAME_FAULT
    journal = "\n".join(f"Jun  1 10:00:00 web-2 app[77]: {line}" for line in known.splitlines())
    assert min(similarities(known, journal)) >= 0.93


def test_json_logfmt_and_plain_lines_say_the_same():
    plain = f"Apr  9 01:02:03 web-3 checkout[991]: {REFUSED}"
    json = f'{{"ts":1775038800.1,"level":"error","service":"checkout","msg":"{REFUSED}"}}'
    logfmt = f'level=error service=checkout msg="{REFUSED}" request_id=ab12cd'
    assert similarities(plain, json) == similarities(plain, logfmt) == (1, 1)


@pytest.mark.parametrize("text", ["error", "It is broken, please help", "10.0.0.1 12:00:01", "!!"])
def test_what_identifies_nothing_agrees_with_nothing(text):
    assert signature_of(text).text
    assert max(similarities(text, text)) < SAME_FAULT


def test_the_words_that_differ_are_named():
    likeness = compare("payments-api returns 504 errors", "payments-api returns 502 errors")
    assert (likeness.only_known, likeness.only_new) == (("504",), ("502",))
    swapped = compare("gateway cannot reach inventory", "inventory cannot reach gateway")
    assert {*swapped.only_known, *swapped.only_new} >= {"gateway", "inventory"}
