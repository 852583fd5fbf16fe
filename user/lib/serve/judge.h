/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Deciding on one message, by the lists as they are at that moment. */
#ifndef BLOOMCTL_SERVE_JUDGE_H
#define BLOOMCTL_SERVE_JUDGE_H

#include "handle.h"
#include "lists/claims.h"
#include "senders/lookup.h"
#include "store/mail_counts.h"

#define REFUSAL_MAX 160

/* Untrusted, and with no NUL at its end. */
struct field {
	const char *at;
	size_t length;
};

struct judge {
	struct bloomctl *bc;
	bool monitor;

	bool awake; /* the two views are open, and of @number */
	u64 number;
	bool senders_open;
	struct senders senders;
	struct view addresses;
	struct shortlist shortlist;
	struct claims claims;
	struct mail_counts *counts; /* may be NULL */
};

/* Either field may be empty. Returns true, with the words for the client, to refuse. */
bool judge_message(struct judge *judge, struct field sender,
		   struct field client, char refusal[REFUSAL_MAX]);
/* Counts and logs a request that passes because it cannot be decided. */
void judge_give_up(struct judge *judge, const char *why);
/* While idle, it holds neither old pages of the database nor the module. */
void judge_rest(struct judge *judge);
void judge_close(struct judge *judge);

#endif
