/**
 * Your hosts. revl wrote this file once, and will not touch it again.
 *
 * Each function may be sync or async. Throw `Rejected`, from "./interfaces", to say
 * "I applied nothing". `step.id` is the same for a forward and its inverse.
 */

import type { Hosts, Step } from "./interfaces.js";

export const hosts: Hosts = {
  ledger: {
    /**
     * local.revl:3
     * May be called again with the same `transfer`, and must then apply nothing more.
     */
    async debit(transfer: string, account: string, cents: bigint, step: Step): Promise<void> {
      throw new Error("ledger.debit is not implemented");
    },

    /**
     * local.revl:4
     * May be called again with the same `transfer`, and must then apply nothing more.
     * Reverses ledger.debit. Must be harmless if that never landed.
     */
    async undo_debit(transfer: string, step: Step): Promise<void> {
      throw new Error("ledger.undo_debit is not implemented");
    },

    /**
     * local.revl:5
     * May be called again with the same `transfer`, and must then apply nothing more.
     */
    async credit(transfer: string, account: string, cents: bigint, step: Step): Promise<void> {
      throw new Error("ledger.credit is not implemented");
    },

    /**
     * local.revl:6
     * May be called again with the same `transfer`, and must then apply nothing more.
     * Reverses ledger.credit. Must be harmless if that never landed.
     */
    async undo_credit(transfer: string, step: Step): Promise<void> {
      throw new Error("ledger.undo_credit is not implemented");
    },
  },

  mail: {
    /** local.revl:8 */
    async receipt(transfer: string, step: Step): Promise<void> {
      throw new Error("mail.receipt is not implemented");
    },
  },
};
