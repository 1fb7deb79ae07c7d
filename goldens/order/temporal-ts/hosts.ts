/**
 * Your hosts. revl wrote this file once, and will not touch it again.
 *
 * Each function may be sync or async. Throw `Rejected`, from "./interfaces", to say
 * "I applied nothing". `step.id` is the same for a forward and its inverse.
 */

import type { Hosts, Step } from "./interfaces.js";
import type * as records from "./records.js";

export const hosts: Hosts = {
  stock: {
    /**
     * order.revl:7
     * May be called again with the same `hold`, and must then apply nothing more.
     */
    async reserve(hold: string, sku: string, quantity: bigint, step: Step): Promise<string> {
      throw new Error("stock.reserve is not implemented");
    },

    /**
     * order.revl:8
     * May be called again with the same `hold`, and must then apply nothing more.
     * Reverses stock.reserve. Must be harmless if that never landed.
     */
    async release(hold: string, step: Step): Promise<void> {
      throw new Error("stock.release is not implemented");
    },
  },

  risk: {
    /** order.revl:10 */
    async score(order: string, total: bigint, step: Step): Promise<number> {
      throw new Error("risk.score is not implemented");
    },
  },

  payments: {
    /**
     * order.revl:12
     * May be called again with the same `order`, and must then apply nothing more.
     */
    async charge(order: string, cents: bigint, step: Step): Promise<void> {
      throw new Error("payments.charge is not implemented");
    },

    /**
     * order.revl:13
     * May be called again with the same `order`, and must then apply nothing more.
     * Reverses payments.charge. Must be harmless if that never landed.
     */
    async refund(order: string, step: Step): Promise<void> {
      throw new Error("payments.refund is not implemented");
    },
  },

  carrier: {
    /** order.revl:16 */
    async ship(order: string, step: Step): Promise<records.Shipment> {
      throw new Error("carrier.ship is not implemented");
    },

    /**
     * order.revl:17
     * Reverses carrier.ship. Must be harmless if that never landed.
     */
    async recall(order: string, step: Step): Promise<void> {
      throw new Error("carrier.recall is not implemented");
    },
  },

  mail: {
    /** order.revl:19 */
    async send(to: string, text: string, step: Step): Promise<void> {
      throw new Error("mail.send is not implemented");
    },
  },
};
