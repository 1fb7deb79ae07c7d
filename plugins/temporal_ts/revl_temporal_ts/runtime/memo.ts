/** The key of the memo in which a run says what it needs, and which a client reads. */

export const MEMO = "revl";
