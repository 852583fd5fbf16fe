// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* bloomctl scan against DuckDB and coreutils, on files in the page cache. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "selftests/lib/scatter.h"

#define WORK "build/bench-scan"
#define DUCKDB "../cache/duckdb-cli/bin/duckdb"
#define LOG_BYTES 1000000000L
#define SOURCES 1000000
#define KEYS 10000000
#define GROWTH_ROUNDS 3

/* With its default buffers, DuckDB runs out of 64 MiB. */
#define CSV(file, delimiter, skipped)                                      \
	"read_csv('" file "', header=false, auto_detect=false, quote='', " \
	"escape='', strict_mode=false, buffer_size=2097152, "              \
	"max_line_size=65536, delim='" delimiter "', columns={" skipped    \
	"'k': 'text'})"
#define SIX_COLUMNS \
	"'a': 'text', 'b': 'text', 'c': 'text', 'd': 'text', 'e': 'text', 'f': 'text', "
#define LINES(file) CSV(file, "\\t", "")
#define TOP_SQL(skipped)                     \
	"select k, count(*) as n from " CSV( \
		"access.log", " ",           \
		skipped) " group by k order by n desc, k limit 10"
#define COUNT_SQL(file) "select count(distinct k) from " LINES(file)
#define COMMON_SQL(a, b) "from " LINES(a) " intersect from " LINES(b)
#define TOP_SHELL(field)                                             \
	"awk '{ print $" field " }' access.log | $SORT | uniq -c | " \
	"$SORT -k1,1nr -k2 | awk 'NR <= 10 { print $2 \"\\t\" $1 }'"
#define COUNT_SHELL(file) "$SORT -u " file " | wc -l"
#define COMMON_SHELL(a, b) \
	"$SORT -u " a " >sorted && $SORT -u " b " | comm -12 sorted -"

struct work {
	const char *name, *ours, *sql, *shell;
	bool addresses;
};

static const struct work works[] = {
	{ "Top 10 sources, 1 GB log", "top access.log", TOP_SQL(""),
	  TOP_SHELL("1"), true },
	{ "Distinct of 10M addresses", "count a.ips", COUNT_SQL("a.ips"),
	  COUNT_SHELL("a.ips"), true },
	{ "Common to two such", "common a.ips b.ips",
	  COMMON_SQL("a.ips", "b.ips"), COMMON_SHELL("a.ips", "b.ips"), true },
	{ "Top 10 paths, 1 GB log", "top --field 7 access.log",
	  TOP_SQL(SIX_COLUMNS), TOP_SHELL("7"), false },
	{ "Distinct of 10M e-mail lines", "count --lines a.txt",
	  COUNT_SQL("a.txt"), COUNT_SHELL("a.txt"), false },
	{ "Common to two such", "common --lines a.txt b.txt",
	  COMMON_SQL("a.txt", "b.txt"), COMMON_SHELL("a.txt", "b.txt"), false },
};

struct entrant {
	const char *name;
	char line[1024];
	bool failed;
	double best; /* CPU seconds */
	long peak; /* KiB */
};

static FILE *create(const char *name)
{
	FILE *file = fopen(name, "w");

	need(file, "cannot write %s", name);
	return file;
}

static void put_address(FILE *file, uint32_t number)
{
	uint32_t cursor = number * 2;
	const uint32_t a = scatter_next(&cursor);

	fprintf(file, "%u.%u.%u.%u", a >> 24, a >> 16 & 255, a >> 8 & 255,
		a & 255);
}

/* Half are drawn evenly, and half so that a few are far ahead. */
static uint32_t skewed(uint64_t *random, uint32_t limit)
{
	const uint32_t bits = random_below(random, 40);

	return random_below(random, bits < 20 ? (limit >> bits) + 1 : limit);
}

static void write_log(void)
{
	static const char *const agents[] = {
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36",
		"Mozilla/5.0 (X11; Linux x86_64; rv:121.0) Gecko/20100101 Firefox/121.0",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_2 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.2 Mobile/15E148 Safari/604.1",
		"curl/8.5.0",
	};
	FILE *file = create("access.log");
	uint64_t random = 1;

	for (uint32_t i = 0; i % 64 || ftell(file) < LOG_BYTES; i++) {
		const uint32_t page = skewed(&random, SOURCES);

		put_address(file, skewed(&random, SOURCES));
		fprintf(file,
			" - - [17/May/2025:%02u:%02u:%02u +0000] \"GET /%s/%u.html HTTP/1.1\" 200 %u \"https://example.org/\" \"%s\"\n",
			i / 360000 % 24, i / 6000 % 60, i / 100 % 60,
			page % 3 ? "articles" : "shop/catalogue/items", page,
			random_below(&random, 90000),
			agents[random_below(&random, 4)]);
	}
	need(!fclose(file), "cannot write the log");
}

/* KEYS draws from twice as many values, so that two lists share many. */
static void write_lists(const char *addresses, const char *lines,
			uint64_t random)
{
	static const char *const domains[] = { "example.com",
					       "mail.example.org", "ex.net",
					       "corp.example" };
	FILE *ips = create(addresses), *text = create(lines);

	for (int i = 0; i < KEYS; i++) {
		uint64_t key = random_below(&random, 2 * KEYS), name;

		put_address(ips, key);
		fputc('\n', ips);
		name = random_next(&key);
		fprintf(text, "%s%llx@%s\n", name & 4 ? "user." : "",
			(unsigned long long)name >> (16 + name / 8 % 16),
			domains[name % 4]);
	}
	need(!fclose(ips) && !fclose(text), "cannot write the lists");
}

static void run_once(struct entrant *entrant, const char *output)
{
	struct rusage usage = {};
	const pid_t pid = fork();
	double seconds;
	int status = 1;

	if (!pid) {
		redirect(STDOUT_FILENO, output);
		redirect(STDERR_FILENO, "errors");
		execlp("bash", "bash", "-o", "pipefail", "-c", entrant->line,
		       NULL);
		_exit(1);
	}
	need(wait4(pid, &status, 0, &usage) == pid, "cannot run %s",
	     entrant->name);
	seconds =
		(double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
		(double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
	entrant->failed |= status;
	entrant->peak = usage.ru_maxrss;
	if (!entrant->best || seconds < entrant->best)
		entrant->best = seconds;
}

/* Each writes its answer to a file, and the first ones are compared. */
static void run_rounds(struct entrant *entrants, size_t count)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (struct entrant *each = entrants; each < entrants + count;
		     each++) {
			if (each->failed)
				continue;
			run_once(each, "answer");
			need(!entrants->failed, "'%s' failed", entrants->line);
			if (!round && !each->failed)
				shell("sort answer | cksum >%s.sum && cmp bloomctl.sum %s.sum",
				      each->name, each->name);
			unlink("answer");
		}
	}
}

static void report_peer(const struct work *work, const struct entrant *ours,
			const struct entrant *peer, struct target target)
{
	if (!*peer->line)
		report_missing(peer->name);
	else if (peer->failed)
		printf("| %s | %.2f | %s | | | | | the peer failed |\n",
		       work->name, ours->best, peer->name);
	else
		report_row(work->name, ours->best, peer->name, peer->best,
			   target);
}

static void compare(const struct work *work, bool bounded)
{
	struct entrant entrants[] = { { .name = "bloomctl" },
				      { .name = "DuckDB" },
				      { .name = "coreutils" } };
	struct entrant *ours = entrants, *duckdb = ours + 1, *utils = ours + 2;
	const bool by_each = work->addresses && !bounded;
	const struct target faster = { 2, 4 };

	snprintf(ours->line, sizeof(ours->line), "exec bloomctl scan %s%s",
		 work->ours, bounded ? " --memory 64M" : "");
	snprintf(utils->line, sizeof(utils->line), "SORT='sort%s'; %s",
		 bounded ? " -S 64M" : "", work->shell);
	/* It renames its output over the name that it is given: never a device. */
	duckdb->failed = access(DUCKDB, X_OK);
	if (!duckdb->failed)
		snprintf(
			duckdb->line, sizeof(duckdb->line),
			"exec " DUCKDB
			" -no-init -c \"set autoinstall_known_extensions=false; set threads=1; set preserve_insertion_order=false; %s"
			"copy (%s) to 'answer' (header false, delimiter '\\t')\"",
			bounded ? "set memory_limit='64MiB'; " : "", work->sql);
	run_rounds(entrants, 3);
	report_peer(work, ours, duckdb,
		    by_each ? (struct target){ 3, 6 } : faster);
	report_peer(work, ours, utils,
		    by_each ? (struct target){ 8, 20 } : faster);
}

/* The log is named again and again, which saves 9 GB of disk. */
static void show_growth(const char *options)
{
	for (int size = 1; size <= 10; size += size < 4 ? size : 6) {
		struct entrant run = { .name = "bloomctl" };

		snprintf(
			run.line, sizeof(run.line),
			"exec bloomctl scan top --memory 256M %s $(yes access.log | head -%d)",
			options, size);
		for (int round = 0; round < GROWTH_ROUNDS; round++)
			run_once(&run, "answer");
		need(!run.failed, "'%s' failed", run.line);
		printf("| `top%s` | %d | %.2f | %.3f | %.0f |\n", options, size,
		       run.best, run.best / size, (double)run.peak / 1024);
	}
}

int main(void)
{
	shell("rm -rf " WORK " && mkdir " WORK);
	/* Spills go to the disk, and not to the sandbox's tmpfs. */
	need(!chdir(WORK) && !setenv("TMPDIR", ".", 1), "cannot start");
	write_log();
	write_lists("a.ips", "a.txt", 2);
	write_lists("b.ips", "b.txt", 3);
	pin_to_cpu(0);

	for (int bounded = 0; bounded < 2; bounded++) {
		report_heading(bounded ? "Big files, in 64 MiB" : "Big files",
			       "CPU s on one core");
		for (size_t i = 0; i < sizeof(works) / sizeof(*works); i++)
			compare(&works[i], bounded);
	}
	puts("\n## Growth, under --memory 256M\n");
	puts("| Work | GB | CPU s | For each GB | Peak MiB |\n|---|--:|--:|--:|--:|");
	show_growth("");
	show_growth(" --field 7");
	shell("cd ../.. && rm -rf " WORK);
	return 0;
}
