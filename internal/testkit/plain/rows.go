package plain

import "github.com/segmentio/encoding/json"

type order struct {
	OrderID      *int64       `json:"order_id"`
	CustomerID   *int64       `json:"customer_id"`
	StoreID      *int64       `json:"store_id"`
	Quantity     *int64       `json:"quantity"`
	UnitPrice    *json.Number `json:"unit_price"`
	Total        *json.Number `json:"total"`
	Discount     *float64     `json:"discount"`
	WeightKg     *float64     `json:"weight_kg"`
	IsGift       *bool        `json:"is_gift"`
	OrderDate    *string      `json:"order_date"`
	UpdatedAt    *string      `json:"updated_at"`
	Status       *string      `json:"status"`
	Currency     *string      `json:"currency"`
	CustomerName *string      `json:"customer_name"`
	City         *string      `json:"city"`
	Note         *string      `json:"note"`
}

type basket struct {
	ID        *int64             `json:"id"`
	CreatedAt *string            `json:"created_at"`
	Tags      []*string          `json:"tags"`
	Scores    []*int64           `json:"scores"`
	Attrs     map[string]*string `json:"attrs"`
	Address   *address           `json:"address"`
	Items     []*item            `json:"items"`
}

type address struct {
	Street *string `json:"street"`
	City   *string `json:"city"`
	Zip    *int64  `json:"zip"`
}

type item struct {
	SKU   *string      `json:"sku"`
	Qty   *int64       `json:"qty"`
	Price *json.Number `json:"price"`
}

type transaction struct {
	TxnID     *int64       `json:"txn_id"`
	AccountID *int64       `json:"account_id"`
	PostedAt  *string      `json:"posted_at"`
	Amount    *json.Number `json:"amount"`
	Currency  *string      `json:"currency"`
	FxRate    *float64     `json:"fx_rate"`
	Cleared   *bool        `json:"cleared"`
	ValueDate *string      `json:"value_date"`
	Holder    *string      `json:"holder"`
	Email     *string      `json:"email"`
	City      *string      `json:"city"`
	Memo      *string      `json:"memo"`
}
