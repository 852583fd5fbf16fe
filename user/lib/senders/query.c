// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* sender check and dump. They take no lock. */
#include <stdlib.h>

#include "bloomctl_sender.h"
#include "input/entry.h"
#include "lists/content.h"
#include "senders/address.h"
#include "senders/lookup.h"

/* A longer list is dumped in the order of its file, which takes no memory. */
#define SORTED_MAX 2000000
/* Senders whose blocks of the filters are on their way from memory. */
#define WAITING_MAX 16

/* What a match points to. */
struct match_texts {
	struct standing standing;
	struct bloomctl_list list;
	struct list_texts list_texts;
};

struct query {
	char sender[SENDER_MAX + 1];
	u32 length;
};

struct check {
	struct senders senders;
	struct query waiting[WAITING_MAX];
	u32 nr_waiting;
	int (*fn)(void *context, const struct bloomctl_answer *answer);
	void *context;
	struct VEC_OF(struct bloomctl_match) matches;
	struct VEC_OF(struct match_texts) texts;
};

static const char *exception_in(const struct list *list)
{
	return list->record.flags & LIST_ALLOW ? "DUNNO" : "OK";
}

static int describe_matches(struct check *check)
{
	const struct view *view = &check->senders.view;
	int err = 0;

	check->matches.len = 0;
	vec_for_each(found, &check->senders.matches) {
		struct match_texts *texts =
			&check->texts.at[check->matches.len];
		struct bloomctl_match *match =
			&check->matches.at[check->matches.len++];
		const bool allow = found->list->record.flags & LIST_ALLOW;

		if (!err)
			err = standing_read(view, found->list, &found->key,
					    false, &texts->standing);
		if (err)
			break;
		texts->standing.in_file |= !texts->standing.has[EDIT_ADDED];
		texts->list = list_describe(found->list, &texts->list_texts);
		*match = (struct bloomctl_match){
			.list = &texts->list,
			.entry = { .text = (const char *)found->key.bytes,
				   .exception =
					   found->exception ?
						   exception_in(found->list) :
						   NULL },
			.allow = allow != found->exception,
		};
		standing_describe(view, &texts->standing, &match->entry);
	}
	return err;
}

static int answer(struct check *check, const struct query *query)
{
	const int blocked =
		senders_look_up(&check->senders, query->sender, query->length);
	const int err = blocked < 0 ? blocked : describe_matches(check);
	const struct bloomctl_answer answer = { query->length ? query->sender :
								"<>",
						blocked, check->matches.at,
						check->matches.len };

	return err ?: check->fn(check->context, &answer);
}

static int answer_waiting(struct check *check)
{
	int err = 0;

	for (u32 i = 0; i < check->nr_waiting && !err; i++)
		err = answer(check, &check->waiting[i]);
	check->nr_waiting = 0;
	return err;
}

static int queue_line(struct check *check, const struct line *line)
{
	struct query *query = &check->waiting[check->nr_waiting];
	int length;

	if (line->source && (!*skip_space(line->text) || *line->text == '#'))
		return 0;
	length = sender_normalise(line->text, line->length, query->sender);
	if (length == -EINVAL)
		return line_fail(line, "has too long a domain");
	if (length < 0)
		return length;
	query->length = length;
	senders_expect(&check->senders, query->sender, length);
	check->nr_waiting++;
	return 0;
}

static int check_line(void *context, const struct line *line)
{
	struct check *check = context;
	const int err = queue_line(check, line);

	if (err || (check->nr_waiting < WAITING_MAX && line->source &&
		    !line->last_for_now))
		return err;
	return answer_waiting(check);
}

int bloomctl_sender_check(struct bloomctl *bc, struct bloomctl_args senders,
			  int (*fn)(void *, const struct bloomctl_answer *),
			  void *context)
{
	struct check check = { .fn = fn, .context = context };
	int err = senders_open(&check.senders, &bc->store, NULL);

	err = err ?: vec_reserve(&check.matches, check.senders.lists.len);
	err = err ?: vec_reserve(&check.texts, check.senders.lists.len);
	err = err ?: lines_of_args(senders, check_line, &check);
	/* Those before a bad line are answered too. */
	err = answer_waiting(&check) ?: err;
	senders_close(&check.senders);
	vec_free(&check.matches);
	vec_free(&check.texts);
	return err;
}

struct dump {
	const struct view *view;
	const struct list *list;
	int (*fn)(void *context, const struct bloomctl_entry *entry);
	void *context;
	int result; /* of @fn, which is no fault of the file */
	struct key_list held; /* to be sorted; each with its record, or 0 */
	bool sorted;
};

static int emit(struct dump *dump, struct entry_key *key, u32 record)
{
	const struct view *view = dump->view;
	struct bloomctl_entry entry = { .text = (const char *)key->bytes };
	struct standing standing;
	const int err = standing_read(view, dump->list, key, record, &standing);

	if (err || standing_deadline(&standing) <= view->now)
		return err;
	key->bytes[key->size] = '\0';
	if (record & RECORD_EXCEPTION &&
	    standing.terms[EDIT_ADDED].deadline <= view->now)
		entry.exception = exception_in(dump->list);
	standing_describe(view, &standing, &entry);
	return dump->fn(dump->context, &entry);
}

static int take(struct dump *dump, const void *entry, u32 length, u32 record)
{
	struct entry_key key;

	if (dump->sorted)
		return key_list_push(&dump->held, entry, length, record);
	key.size = length;
	memcpy(key.bytes, entry, length);
	return emit(dump, &key, record);
}

static int take_record(void *context, const char *entry, u32 record)
{
	struct dump *dump = context;

	dump->result = take(dump, entry, record & RECORD_LENGTH, record);
	return !!dump->result;
}

static int take_added(void *dump, const u8 *key, size_t size,
		      struct terms terms)
{
	return terms.flags & EDIT_IN_FILE ?
		       0 :
		       take(dump, key, MIN(size, SENDER_MAX), 0);
}

static int emit_sorted(struct dump *dump)
{
	int err = key_list_sort(&dump->held);
	struct entry_key key;
	u32 record;

	for (size_t at = 0;
	     !err && key_list_next(&dump->held, &at, &key, &record);)
		err = emit(dump, &key, record);
	return err;
}

int bloomctl_sender_dump(struct bloomctl *bc, const char *name,
			 int (*fn)(void *, const struct bloomctl_entry *),
			 void *context)
{
	struct sender_file file __cleanup(sender_file_close) = {};
	struct view view __view = {};
	struct dump dump = { .view = &view, .fn = fn, .context = context };
	struct list *list;
	u64 failed;
	int err;

	do {
		failed = txn_number(&view.txn);
		view_close(&view);
		err = view_open_in(SPACE_SENDER, &bc->store, false, &view);
		err = err ?: view_need_list(&view, name, &list);
		err = err ?: sender_list_open(&view, list, &file);
		/* A load may have committed, and removed its old file, since. */
	} while (err == -ENOENT && txn_number(&view.txn) != failed);
	if (err)
		return err;
	dump.list = list;
	dump.sorted = list->record.entries <= SORTED_MAX;
	if (file.bytes)
		err = sender_list_result(
			list, sender_file_walk(&file, take_record, &dump));
	err = dump.result ?: err;
	if (!err)
		err = edits_scan(list_edits(&view, list, EDIT_ADDED),
				 &(struct entry_key){}, 0, take_added, &dump);
	err = err ?: emit_sorted(&dump);
	vec_free(&dump.held);
	return err;
}
