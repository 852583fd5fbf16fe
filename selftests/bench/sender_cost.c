// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Sender lists against Postfix's own tables, and the policy server against one
 * that does nothing. With SENDERS=100000000 it also measures a list that long.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "selftests/lib/testing.h"

#define WORK "build/bench-senders"
#define ENTRIES 10000000
#define QUERIES 2000000
#define CONNECTIONS 16
#define REQUESTS 100000
#define OUR_PORT 10045
#define IDLE_PORT 10050
#define DUNNO "action=DUNNO\n\n"

/* What Postfix 3.7 sends, but for the sender. */
#define REQUEST_START                                                                       \
	"request=smtpd_access_policy\nprotocol_state=RCPT\nprotocol_name=ESMTP\n"           \
	"client_address=198.51.100.7\nclient_name=mail.example.org\nclient_port=40312\n"    \
	"reverse_client_name=mail.example.org\nserver_address=192.0.2.25\nserver_port=25\n" \
	"helo_name=mail.example.org\nsender="
#define REQUEST_END                                                                         \
	"\nrecipient=user@example.com\nrecipient_count=0\nqueue_id=\n"                      \
	"instance=1f2e.659712ab.c3d4e.0\nsize=12345\netrn_domain=\nstress=\nsasl_method=\n" \
	"sasl_username=\nsasl_sender=\nccert_subject=\nccert_issuer=\nccert_fingerprint=\n" \
	"ccert_pubkey_fingerprint=\nencryption_protocol=TLSv1.3\n"                          \
	"encryption_cipher=TLS_AES_256_GCM_SHA384\nencryption_keysize=256\npolicy_context=\n\n"

static const char *sender_number(uint64_t number)
{
	static char text[64];
	const uint64_t mixed = random_next(&number);

	snprintf(text, sizeof(text), "u%llx@d%u.example",
		 (unsigned long long)mixed >> 12,
		 (unsigned int)(mixed % 50000));
	return text;
}

/* One in a hundred is among the first ENTRIES. */
static const char *next_query(uint64_t *random)
{
	const uint64_t number = random_below(random, ENTRIES);

	return sender_number(random_below(random, 100) ? number + (1ULL << 40) :
							 number);
}

static void write_entries(FILE *file, uint64_t count)
{
	need(file, "cannot write the list");
	for (uint64_t i = 0; i < count; i++)
		fprintf(file, "%s REJECT\n", sender_number(i));
}

static void write_inputs(void)
{
	FILE *entries = fopen("table", "w"), *queries = fopen("queries", "w");
	uint64_t random = 1;

	need(entries && queries, "cannot create the inputs");
	write_entries(entries, ENTRIES);
	for (int i = 0; i < QUERIES; i++)
		fprintf(queries, "%s\n", next_query(&random));
	need(!fclose(entries) && !fclose(queries), "cannot write the inputs");
}

static void compare_tables(void)
{
	report_heading("Senders", "CPU ms");
	compare_commands(
		"`sender load`, 10M entries",
		(struct timed_command){
			.line = "bloomctl sender load spam table" },
		"postmap",
		(struct timed_command){ .line = "postmap -o lmdb:table" },
		(struct target){ 3, 8 });
	shell("postmap -q - lmdb:table <queries | cut -f1 >listed && test -s listed && "
	      "bloomctl sender check - <queries | awk '$2 == \"blocked\" { print $1 }' | cmp - listed");
	compare_commands(
		"`sender check -`, 2M senders, 1% listed",
		(struct timed_command){ .line = "bloomctl sender check -",
					.input = "queries" },
		"postmap -q",
		(struct timed_command){ .line = "postmap -q - lmdb:table",
					.input = "queries" },
		(struct target){ 5, 15 });
}

static struct sockaddr_in loopback(uint16_t port)
{
	return (struct sockaddr_in){ AF_INET,
				     htons(port),
				     { htonl(INADDR_LOOPBACK) } };
}

/* The sandbox ends it. */
static void start_idle_server(void)
{
	const struct sockaddr_in address = loopback(IDLE_PORT);
	const int listener = socket(AF_INET, SOCK_STREAM, 0),
		  poll = epoll_create1(0);
	struct epoll_event events[CONNECTIONS];
	char request[4096];

	need(listener >= 0 &&
		     !bind(listener, (const struct sockaddr *)&address,
			   sizeof(address)) &&
		     !listen(listener, CONNECTIONS),
	     "cannot listen");
	if (fork())
		return;
	for (int i = 0; i < CONNECTIONS; i++) {
		struct epoll_event event = {
			EPOLLIN, { .fd = accept(listener, NULL, NULL) }
		};

		epoll_ctl(poll, EPOLL_CTL_ADD, event.data.fd, &event);
	}
	for (;;)
		for (int i = epoll_wait(poll, events, CONNECTIONS, -1);
		     i-- > 0;)
			if (recv(events[i].data.fd, request, sizeof(request),
				 0) <= 0 ||
			    send(events[i].data.fd, DUNNO, strlen(DUNNO), 0) <
				    0)
				_exit(0);
}

struct client {
	int sockets[CONNECTIONS];
	uint64_t random;
	uint32_t refused;
};

static void connect_all(struct client *client, uint16_t port)
{
	const struct sockaddr_in address = loopback(port);

	for (int i = 0; i < CONNECTIONS; i++) {
		client->sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
		need(client->sockets[i] >= 0 &&
			     !connect(client->sockets[i],
				      (const struct sockaddr *)&address,
				      sizeof(address)),
		     "cannot connect");
	}
}

/* Returns the elapsed microseconds for each request. */
static double time_requests(void *context)
{
	const double start = wall_milliseconds();
	struct client *client = context;
	char text[1024];

	for (int i = 0; i < REQUESTS + CONNECTIONS; i++) {
		const int fd = client->sockets[i % CONNECTIONS];

		if (i >= CONNECTIONS) {
			need(recv(fd, text, sizeof(text), 0) > 0, "no answer");
			client->refused += text[strlen("action=")] == 'R';
		}
		if (i < REQUESTS)
			send(fd, text,
			     snprintf(text, sizeof(text),
				      REQUEST_START "%s" REQUEST_END,
				      next_query(&client->random)),
			     0);
	}
	return (wall_milliseconds() - start) * 1000 / REQUESTS;
}

static void compare_servers(void)
{
	struct client ours = {}, idle = {};
	struct contender contenders[] = {
		{ .run = time_requests, .context = &ours },
		{ .run = time_requests, .context = &idle },
	};

	pin_to_cpu(0);
	shell("bloomctl ip add bans 203.0.113.0/24 >/dev/null && "
	      "{ bloomctl sender serve 2>served & echo $! >pid; } && "
	      "until ss -Hltn | grep -q %d; do sleep 0.1; done",
	      OUR_PORT);
	start_idle_server();
	pin_to_cpu(1);
	connect_all(&ours, OUR_PORT);
	connect_all(&idle, IDLE_PORT);
	race(contenders, 2);
	need(ours.refused > ROUNDS * REQUESTS / 200 &&
		     ours.refused < ROUNDS * REQUESTS / 50,
	     "%u were refused", ours.refused);
	report_heading("Policy server",
		       "elapsed microseconds for each request");
	report_row("16 connections, 1% listed", contenders[0].best,
		   "DUNNO, unread", contenders[1].best,
		   (struct target){ 0.8, 0.95 });
}

/* All that the server holds after one hit: the filter, and hardly any of the table. */
static void measure_resident(uint64_t count)
{
	const double start = wall_milliseconds(),
		     theirs = 16e-6 * (double)count;
	/* NOLINTNEXTLINE(cert-env33-c): the command is the benchmark's own. */
	FILE *load = popen("bloomctl sender load spam - >/dev/null", "w");
	char work[96];

	need(load, "cannot start the load");
	write_entries(load, count);
	need(!pclose(load), "the load failed");
	snprintf(work, sizeof(work), "%.0fM senders, made and loaded in %.0f s",
		 (double)count / 1e6, (wall_milliseconds() - start) / 1e3);
	shell("bash -c 'exec 3<>/dev/tcp/127.0.0.1/%d; printf \"sender=%s\\n\\n\" >&3; head -n 1 <&3' | grep -q REJECT",
	      OUR_PORT, sender_number(count - 1));
	report_heading("Memory that stays resident", "MB");
	report_row(
		work,
		number_from(
			"awk '/^VmRSS/ { print $2 }' /proc/$(cat pid)/status") *
			1024 / 1e6,
		"8-byte fingerprints, half full", theirs,
		(struct target){ 1600 / 200.0, 1600 / 130.0 });
}

int main(void)
{
	const uint64_t count = strtoull(getenv("SENDERS") ?: "0", NULL, 10);

	shell("ip link set lo up && selftests/rig/with-postfix.sh true && rm -rf " WORK
	      " && mkdir " WORK);
	need(!chdir(WORK) && !setenv("BLOOMCTL_STATE", "state", 1),
	     "cannot start");
	shell("echo 'lmdb_map_size = 4000000000' >>/etc/postfix/main.cf && touch -d yesterday /etc/postfix/main.cf");
	write_inputs();
	compare_tables();
	compare_servers();
	/* Another list, or the pages that the hits above mapped would count. */
	measure_resident(count ?: 2ULL * ENTRIES);
	shell("cd ../.. && rm -rf " WORK);
	return 0;
}
