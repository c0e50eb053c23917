components:
  schemas:
    CheckRequest:
      additionalProperties: true
      properties:
        account:
          maxLength: 64
          minLength: 1
          type: string
        amount:
          description: "In minor units: 1050 is 10.50 EUR."
          format: int64
          maximum: 9007199254740991
          minimum: 1
          type: integer
        callback_by:
          description: A later callback does nothing.
          format: date-time
          type: string
        callback_path:
          description: Where on Sluice's API a pending verdict is finished.
          type: string
        channel:
          enum:
            - api
            - mobile
            - web
            - branch
            - file
          type: string
        created_at:
          format: date-time
          type: string
        currency:
          description: ISO 4217 code.
          maxLength: 3
          minLength: 3
          type: string
        execute_on:
          description: The day to run it, in the tenant's time zone.
          format: date
          type: string
        id:
          type: string
        initiator:
          description: Who asked, for mandates.
          maxLength: 128
          type: string
        metadata:
          additionalProperties:
            type: string
          description: Up to 20 keys and 4,096 bytes in all.
          type: object
        payee:
          $ref: "#/components/schemas/Payee"
        payer:
          $ref: "#/components/schemas/Payer"
        rail:
          enum:
            - instant
            - standard
            - wire
          type: string
        reference:
          description: Yours. Sent to the gateway, and searchable.
          maxLength: 140
          type: string
        round:
          description: A callback must name it.
          format: int64
          type: integer
        step:
          enum:
            - entitlements
            - limits
            - sanctions
            - fraud
          type: string
      required:
        - step
        - round
        - callback_path
        - callback_by
        - id
        - created_at
        - account
        - amount
        - currency
        - channel
        - rail
        - payee
      type: object
    Hold:
      additionalProperties: true
      properties:
        reason:
          description: "Of a refusal: a code of up to 12 characters, such as AM04."
          type: string
        status:
          enum:
            - held
            - refused
            - captured
            - released
            - returned
          type: string
      required:
        - status
      type: object
    Order:
      additionalProperties: true
      properties:
        account:
          maxLength: 64
          minLength: 1
          type: string
        amount:
          description: "In minor units: 1050 is 10.50 EUR."
          format: int64
          maximum: 9007199254740991
          minimum: 1
          type: integer
        channel:
          enum:
            - api
            - mobile
            - web
            - branch
            - file
          type: string
        created_at:
          format: date-time
          type: string
        currency:
          description: ISO 4217 code.
          maxLength: 3
          minLength: 3
          type: string
        execute_on:
          description: The day to run it, in the tenant's time zone.
          format: date
          type: string
        id:
          type: string
        initiator:
          description: Who asked, for mandates.
          maxLength: 128
          type: string
        metadata:
          additionalProperties:
            type: string
          description: Up to 20 keys and 4,096 bytes in all.
          type: object
        payee:
          $ref: "#/components/schemas/Payee"
        payer:
          $ref: "#/components/schemas/Payer"
        rail:
          enum:
            - instant
            - standard
            - wire
          type: string
        reference:
          description: Yours. Sent to the gateway, and searchable.
          maxLength: 140
          type: string
      required:
        - id
        - created_at
        - account
        - amount
        - currency
        - channel
        - rail
        - payee
      type: object
    Payee:
      additionalProperties: true
      properties:
        account_number:
          maxLength: 34
          type: string
        bank_code:
          description: A routing number, sort code or BIC.
          maxLength: 35
          type: string
        birth_date:
          description: Sharpens screening.
          format: date
          type: string
        country:
          description: ISO 3166 code. Sharpens screening.
          maxLength: 2
          type: string
        iban:
          description: Spaces and lower case are fine.
          maxLength: 64
          type: string
        name:
          maxLength: 140
          minLength: 1
          type: string
      required:
        - name
      type: object
    Payer:
      additionalProperties: true
      properties:
        iban:
          type: string
        name:
          type: string
      required:
        - name
      type: object
    Posting:
      additionalProperties: true
      properties:
        account:
          type: string
        amount:
          description: In minor units. A return may be of less than was captured.
          format: int64
          minimum: 1
          type: integer
        currency:
          type: string
        id:
          description: The transfer's.
          type: string
      required:
        - id
        - account
        - amount
        - currency
      type: object
    Ruling:
      additionalProperties: true
      properties:
        reason:
          description: A code of up to 12 characters. Longer text is kept as a sealed note for reviewers.
          type: string
        verdict:
          enum:
            - pass
            - refuse
            - review
            - pending
          type: string
      required:
        - verdict
      type: object
    Status:
      additionalProperties: true
      properties:
        reason:
          description: A code of up to 12 characters, such as AC04. Longer text is kept as a sealed note.
          type: string
        reference:
          type: string
        returned_amount:
          description: "Of a return, in minor units. Omitted: all of it."
          format: int64
          minimum: 0
          type: integer
        status:
          enum:
            - settled
            - pending
            - rejected
            - returned
          type: string
      required:
        - status
      type: object
info:
  description: Each service is optional, and has a URL of its own in the tenant's file, in place of the first part of these paths (for a check, of the whole path). Any call may come more than once, late or beside another. Amounts are integers in minor units. Callbacks are in Sluice's own OpenAPI document; docs/connecting.md has the rules.
  title: What Sluice calls at a bank
  version: "1"
openapi: 3.1.0
paths:
  /checks/{step}:
    post:
      operationId: check
      parameters:
        - in: path
          name: step
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/CheckRequest"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Ruling"
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Judge a transfer. Once decided, give the same verdict whenever asked.
  /gateway/payments:
    post:
      operationId: pay-json
      parameters:
        - in: header
          name: Idempotency-Key
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Order"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Status"
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Pay, once for each Idempotency-Key, which is the transfer's id.
  /gateway/payments/{id}:
    get:
      operationId: find-payment-json
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Status"
          description: How it stands now.
        "404":
          description: No request with this id was ever received. Never answer this from a copy that lags.
      summary: Say how it stands, and change nothing.
  /iso20022/payments:
    post:
      operationId: pay-iso20022
      parameters:
        - in: header
          name: Idempotency-Key
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/xml:
            schema:
              description: A pacs.008.001.08 of one transaction.
              type: string
        required: true
      responses:
        "200":
          content:
            application/xml:
              schema:
                description: A pacs.002 or, once returned, a pacs.004, that quotes the id.
                type: string
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Pay, once for each Idempotency-Key, which is the transfer's id.
  /iso20022/payments/{id}:
    get:
      operationId: find-payment-iso20022
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/xml:
              schema:
                description: A pacs.002 or, once returned, a pacs.004, that quotes the id.
                type: string
          description: How it stands now.
        "404":
          description: No request with this id was ever received. Never answer this from a copy that lags.
      summary: Say how it stands, and change nothing.
  /ledger/holds:
    post:
      operationId: hold
      parameters:
        - in: header
          name: Idempotency-Key
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Order"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Hold"
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Hold funds. The first answer for an id stands, a refusal too, and a released id is never held.
  /ledger/holds/{id}:
    get:
      operationId: find-hold
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Hold"
          description: How it stands now.
        "404":
          description: No request with this id was ever received. Never answer this from a copy that lags.
      summary: Say how it stands, and change nothing.
  /ledger/holds/{id}/capture:
    post:
      operationId: capture
      parameters:
        - in: header
          name: Idempotency-Key
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Posting"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Hold"
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Debit held funds, once.
  /ledger/holds/{id}/release:
    post:
      operationId: release
      parameters:
        - in: header
          name: Idempotency-Key
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Posting"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Hold"
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Give held funds back. For an unknown id, record it as released, which fences a late hold.
  /ledger/holds/{id}/return:
    post:
      operationId: return
      parameters:
        - in: header
          name: Idempotency-Key
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Posting"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Hold"
          description: How it stands now.
        "429":
          description: Nothing was done. Sluice tries again later.
        default:
          description: The outcome is unknown. Sluice asks, or tries again.
      summary: Credit the return of a captured payment, once.
