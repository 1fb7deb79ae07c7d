"""What the tests of both languages' fences share."""

PG_PACKAGES = {
    "dependencies": {
        "pg": "8.23.1",
        "@types/pg": "8.23.1",
        "@types/node": "^26",
        "drizzle-orm": "0.45.4",
    }
}
TABLE_0_2 = """
CREATE TABLE revl_fence (
    step TEXT PRIMARY KEY, run TEXT NOT NULL, workflow TEXT NOT NULL,
    state TEXT NOT NULL, reply TEXT, repeats INTEGER NOT NULL DEFAULT 0,
    created BIGINT NOT NULL
)"""
