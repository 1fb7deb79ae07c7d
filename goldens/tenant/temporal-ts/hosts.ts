/**
 * Your hosts. revl wrote this file once, and will not touch it again.
 *
 * Each function may be sync or async. Throw `Rejected`, from "./interfaces", to say
 * "I applied nothing". `step.id` is the same for a forward and its inverse.
 */

import type { Hosts, Step } from "./interfaces.js";
import type * as records from "./records.js";

export const hosts: Hosts = {
  accounts: {
    /** tenant.revl:8 */
    async open(tenant: string, step: Step): Promise<records.Account> {
      throw new Error("accounts.open is not implemented");
    },

    /**
     * tenant.revl:9
     * Reverses accounts.open. Must be harmless if that never landed.
     */
    async close(id: string, step: Step): Promise<records.Closed> {
      throw new Error("accounts.close is not implemented");
    },
  },

  storage: {
    /** tenant.revl:12 */
    async create(account: string, step: Step): Promise<void> {
      throw new Error("storage.create is not implemented");
    },

    /**
     * tenant.revl:13
     * Reverses storage.create. Must be harmless if that never landed.
     */
    async drop(account: string, step: Step): Promise<void> {
      throw new Error("storage.drop is not implemented");
    },
  },

  db: {
    /** tenant.revl:12 */
    async create(account: string, step: Step): Promise<void> {
      throw new Error("db.create is not implemented");
    },

    /**
     * tenant.revl:13
     * Reverses db.create. Must be harmless if that never landed.
     */
    async drop(account: string, step: Step): Promise<void> {
      throw new Error("db.drop is not implemented");
    },
  },

  dns: {
    /** tenant.revl:16 */
    async publish(tenant: string, step: Step): Promise<void> {
      throw new Error("dns.publish is not implemented");
    },

    /**
     * tenant.revl:17
     * Reverses dns.publish. Must be harmless if that never landed.
     */
    async withdraw(tenant: string, step: Step): Promise<void> {
      throw new Error("dns.withdraw is not implemented");
    },
  },
};
